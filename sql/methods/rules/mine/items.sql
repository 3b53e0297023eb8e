-- The itemsets of one condition, without missing values. An itemset has a column per condition, in attribute order, and
-- its rows are the intersection of its head and its tail. Its id is a number times SIZE_SPAN, plus its size.
-- One row per itemset.
-- Reads: domain. Parameters: condition_count.
SELECT
    cast(value_id AS BIGINT) * $SIZE_SPAN + 1 AS itemset_id,
    0 AS parent_id,
    cast(value_id AS BIGINT) * $SIZE_SPAN + 1 AS head_id,
    cast(value_id AS BIGINT) * $SIZE_SPAN + 1 AS tail_id,
    attribute_id AS last_attribute,
    value_id AS last_value,
    indicator($condition_index = 0) * attribute_id AS attribute__condition,
    indicator($condition_index = 0) * value_id AS value__condition
FROM domain
WHERE key <> ''
