-- The tokens of each text, in lower case, each with the next one. Tags have no order.
-- Version 1 of the tokenizer, which a stored model may have, keeps a list's escapes and splits only at spaces.
-- One row per token in a text.
-- Reads: texts. Parameters: tag_attribute_ids, tokenizer_version.
WITH split AS (
    SELECT
        row_id,
        attribute_id,
        CASE
            WHEN attribute_id IN ($tag_attribute_ids)
                THEN split_tags(to_lowercase(normalize_nfc(
                    CASE WHEN $tokenizer_version = 1 THEN raw_value ELSE replace(raw_value, chr(92), '') END
                )))
            WHEN $tokenizer_version = 1 THEN split_words(to_lowercase(normalize_nfc(raw_value)))
            ELSE split_words(split_unspaced_text(to_lowercase(normalize_nfc(raw_value))))
        END AS tokens
    FROM texts
),

indexed AS (
    SELECT row_id, attribute_id, tokens, generate_indexes(get_list_length(tokens) - 1) AS token_index FROM split
),

unnested AS (
    SELECT
        row_id, attribute_id, token_index,
        get_element(tokens, token_index) AS token, get_element(tokens, token_index + 1) AS next_token
    FROM indexed
)

SELECT *, attribute_id IN ($tag_attribute_ids) AS is_tag FROM unnested
WHERE token <> ''
