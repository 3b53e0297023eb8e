"""Non-default Spark session settings."""

from contextlib import contextmanager

NON_DEFAULT_SETTINGS = {
    "session.timeZone": "America/New_York",
    "caseSensitive": "true",
    "timestampType": "TIMESTAMP_NTZ",
    "storeAssignmentPolicy": "STRICT",
    "sources.default": "csv",
    "error.messageFormat": "MINIMAL",
    "legacy.ctePrecedencePolicy": "EXCEPTION",
    "legacy.timeParserPolicy": "LEGACY",
    "datetime.java8API.enabled": "true",
    "ansi.doubleQuotedIdentifiers": "true",
    "ansi.enforceReservedKeywords": "true",
    "parser.quotedRegexColumnNames": "true",
    "parser.escapedStringLiterals": "true",
    "legacy.exponentLiteralAsDecimal.enabled": "true",
    "legacy.keepCommandOutputSchema": "true",
    "legacy.raiseErrorWithoutErrorClass": "true",
    "legacy.setopsPrecedence.enabled": "true",
    "ansi.enabled": "false",
    "crossJoin.enabled": "false",
    "decimalOperations.allowPrecisionLoss": "false",
    "groupByAliases": "false",
    "groupByOrdinal": "false",
    "orderByOrdinal": "false",
}


@contextmanager
def override_settings(spark, settings):
    for name, value in settings.items():
        spark.conf.set(f"spark.sql.{name}", value)
    before = spark.conf.getAll
    try:
        yield
        assert spark.conf.getAll == before
    finally:
        for name in settings:
            spark.conf.unset(f"spark.sql.{name}")
