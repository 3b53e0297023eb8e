-- Functions that the stages share. The compiler inlines them. To run a stage by hand in DuckDB,
-- `.read` duckdb.sql, then this file.
-- The linter takes a lone parameter for a type.
-- noqa: disable=CP05,CP02

-- Rounds to 1 / scale, so that no decision depends on the last bits of a sum.
CREATE MACRO round_to_scale(x, scale) AS floor(x * scale + 0.5) / scale;

-- Rounds to a multiple of 2^-20 (1 / QUANTIZATION_SCALE in limits.py): sums of such numbers are exact in any order.
CREATE MACRO quantize(x) AS floor(x * 1048576 + 0.5) / 1048576;

CREATE MACRO n_ln_n(n) AS n * ln(greatest(cast(n AS DOUBLE), 1e-300));

CREATE MACRO clamp(x, low, high) AS least(greatest(x, low), high);

-- Infinities count as the largest and smallest numbers.
CREATE MACRO clamp_finite(x) AS clamp(x, -1e300, 1e300);

CREATE MACRO safe_exp(x) AS exp(greatest(x, -200.0));

CREATE MACRO indicator(condition) AS CASE WHEN condition THEN 1 ELSE 0 END;

CREATE MACRO shift_left(x, bit_offset) AS (cast(x AS BIGINT) << cast(bit_offset AS INTEGER));

-- A pseudo-random number below 2^31, in integer arithmetic that overflows on no engine. 2147483647 is 2^31 - 1.
CREATE MACRO linear_congruence(x) AS ((cast(x AS BIGINT) % 2147483647) * 1103515245 + 12345) % 2147483647;

CREATE MACRO mix_bits(x) AS (x * (x % 1000003 + 7919) + 104729) % 2147483647;

CREATE MACRO hash_seeded(seed, number) AS mix_bits(linear_congruence(number + mix_bits(linear_congruence(seed))));

-- Text in one Unicode form, with no surrounding space, and 1.0 as 1.
CREATE MACRO normalize_text(raw_value) AS regexp_keep_group(
    normalize_nfc(replace(trim_whitespace(raw_value), chr(160), ' ')), '^(-?[0-9]+)[.]0+$'
);

-- Text as it is usually compared: normalized, and in lower case.
CREATE MACRO casefold_text(raw_value) AS to_lowercase(normalize_text(raw_value));

-- Missing-value markers that are never data: those of spreadsheets, pandas and database dumps. chr(92) is a backslash.
CREATE MACRO build_marker_pattern() AS 'nan|<na>|#(n/a|(null|div/0|value|ref|num)!|name[?])|[(]null[)]|'
|| chr(92) || '[null]|' || chr(92) || chr(92) || 'n';

-- A missing value in a column of categories or labels.
CREATE MACRO is_empty(normalized) AS regexp_matches(normalized, '^(' || build_marker_pattern() || ')?$');

-- The same in a column of numbers, dates or yes and no, where "none" or "NA" cannot be a value.
CREATE MACRO is_blank(normalized) AS regexp_matches(
    normalized, '^([?.]|--?|n/?a|-nan|nat|null|none|' || build_marker_pattern() || ')?$'
);

CREATE MACRO raise_invalid_value(attribute, kind, raw_value) AS raise_input_error(
    'column "' || attribute || '" holds ' || kind || 's, but has the value "' || left(raw_value, 80) || '"'
);

CREATE MACRO parse_boolean(normalized) AS CASE
    WHEN normalized IN ('true', 't', 'yes', 'y') THEN 1
    WHEN normalized IN ('false', 'f', 'no', 'n') THEN 0
END;

-- A label's identity, or NULL for a missing one.
CREATE MACRO label_key(label) AS CASE
    WHEN NOT is_empty(to_lowercase(trim_whitespace(label))) THEN casefold_text(label)
END;

-- How many packed fields differ between two words: adding `low` carries into the guard bit of each.
CREATE MACRO differing_fields(a, b, low, guard) AS ((xor(a, b)) + low) & guard;

-- As quantize, to a multiple of 2^-28.
CREATE MACRO quantize_fine(x) AS floor(x * 268435456 + 0.5) / 268435456;

-- One text for each of true and false, for a label whose type differs from that in training.
CREATE MACRO normalize_boolean(key) AS coalesce(as_text(parse_boolean(key)), key);

-- A percentage was read as an exponent.
CREATE MACRO shorten_number(raw_value) AS regexp_sub(
    regexp_sub(
        regexp_keep_group(raw_value, '^(-?[0-9]+)[.]0+$'),
        '^(-?[0-9]+[.]0*[1-9][0-9]{4})[0-9]+([eE][-+]?[0-9]+|)$', '#1#2'
    ),
    'e-2$', '%'
);

-- "age 30 to 35", or "contract=monthly".
CREATE MACRO format_condition(attribute, value, is_range) AS attribute
|| CASE WHEN is_range THEN ' ' ELSE '=' END || value;

CREATE MACRO shift_right(x, bit_offset) AS (cast(x AS BIGINT) >> cast(bit_offset AS INTEGER));

-- Node n sends the bin indexes from low to high to its child 2n, and the rest to 2n + 1.
CREATE MACRO get_child_node(node, bin_index, low, high) AS 2 * node + indicator(bin_index < low OR bin_index > high);

-- The log loss of a true class with this probability. As in scikit-learn, it counts as at least a double's epsilon.
CREATE MACRO log_loss(probability) AS -ln(greatest(probability, 2.220446049250313e-16));

CREATE MACRO exp_logit(logit) AS exp(clamp(logit, -100.0, 100.0));

-- A vote counts exponentially less with distance. The floor keeps exp from underflowing.
CREATE MACRO vote_weight(distance, distance_decay) AS exp(greatest(-distance_decay * distance, -500.0));

-- A chi-square whose p-value is below 0.001.
CREATE MACRO chi_square_critical_value(degrees_of_freedom) AS degrees_of_freedom + 4 * sqrt(2 * degrees_of_freedom) + 4;

CREATE MACRO fractional_part(x) AS x - floor(x);

-- Two doubles can be too close to have another between them.
CREATE MACRO midpoint(low, high) AS CASE WHEN low / 2 + high / 2 < high THEN low / 2 + high / 2 ELSE low END;

CREATE MACRO compute_leaf_gain(gradient, hessian, l2_regularization) AS gradient * gradient
/ (hessian + l2_regularization);

-- One of the signed fields of this many bits that a word holds. `bias` has half the range of each.
CREATE MACRO get_signed_field(word, field_index, bits, bias) AS (
    shift_right(word + bias, field_index * bits) & (shift_left(1, bits) - 1)
) - shift_left(1, bits - 1);

-- A probability, mixed with 1e-6 of the uniform distribution so that it is never 0 or 1.
CREATE MACRO smooth_probability(probability, class_count) AS (1 - 1e-6) * probability + 1e-6 / class_count;

-- A number to about six significant digits.
CREATE MACRO format_number(x) AS regexp_keep_group(
    as_text(round_to_scale(x, pow(10.0, clamp(5 - floor(ln(abs(x) + 1e-200) / ln(10.0)), 0, 20)))), '^(-?[0-9]+)[.]0$'
);

-- A text's words, with an empty one where a clause or the text ends. Words are made of digits, underscores and the
-- letters of any script, which lie in the two ranges. The marks after those are Arabic and Indian punctuation.
CREATE MACRO split_words(normalized) AS split_text(
    regexp_sub(normalized, '[^a-z0-9_À-ῼぁ-힣 ]+|[،؛؟۔।]+|  +', ' ') || ' ', ' '
);

-- The scripts that put no space between words: Thai, Lao, Burmese, Khmer, Japanese and Chinese.
CREATE MACRO build_unspaced_pattern() AS escape_code_points(
    '[#0e01-#0eff#1000-#109f#1780-#17ff#3041-#30ff#3400-#9fff]'
);

-- Puts spaces around each Chinese or Japanese character, and each consonant of the other scripts with its vowels.
CREATE MACRO split_unspaced_text(normalized) AS regexp_sub(
    normalized,
    escape_code_points(
        '([#3041-#30ff#3400-#9fff]|[#0e40-#0e44#0ec0-#0ec4]?[#0e01-#0e2e#0e81-#0eae#1000-#102a#1780-#17b3]'
        || '[#0e30-#0e3a#0e47-#0e4e#0eb0-#0ebc#0ec8-#0ecd#102b-#103e#17b4-#17d3]*)'
    ),
    ' #1 '
);

-- As split_words, for tags, which may come as a list, in any engine's syntax.
CREATE MACRO split_tags(normalized) AS split_text(
    regexp_sub(',' || translate(normalized, '"''[]{}', '') || ',', ' *[,;|] *', ','), ','
);

-- Words that start alike, such as "arrived" and "arrival", share a stem.
CREATE MACRO get_stem(word) AS left(word, 4);

CREATE MACRO build_bigram(word, next_word) AS get_stem(word) || ' ' || get_stem(next_word);

-- The first test settles nearly every text, at a fraction of the cost of trimming it.
CREATE MACRO has_text(raw_value) AS CASE
    WHEN regexp_matches(raw_value, '[b-kmo-tv-z]') THEN TRUE
    ELSE NOT is_empty(to_lowercase(left(trim_whitespace(raw_value), 8)))
END;

-- A sum of row weights, as a count.
CREATE MACRO round_count(total) AS cast(floor(total + 0.5) AS BIGINT);

-- A row's weight from its text, or an error.
CREATE MACRO parse_weight(attribute, raw_value) AS CASE
    WHEN parse_number(raw_value) BETWEEN 0 AND 1e100 THEN parse_number(raw_value)
    ELSE raise_input_error(
        'the weight column "' || attribute || '" has '
        || coalesce('the value "' || left(nullif(raw_value, ''), 80) || '"', 'an empty cell')
        || ': a weight is a number from 0 up'
    )
END;

-- x * scale as a whole number, or NULL if x is NaN or infinite. Spark cannot round a number beyond a BIGINT.
CREATE MACRO scale_to_integer(x, scale) AS CASE
    WHEN abs(x) < 1e15 / scale THEN floor(x * scale + 0.5)
    WHEN abs(x) < 1e100 THEN x * scale
END;
