"""Results that leave the product: tables, files, SQL and HTML. Takes data, never a `Model`."""
