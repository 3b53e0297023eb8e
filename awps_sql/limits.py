"""Size limits and bit widths. Every stage can read one, as `$WORD_BITS`."""

MAX_ATTRIBUTES = 2_000
MAX_CLASSES = 2_000
MAX_CELL_CHARACTERS = 100_000
MAX_FILE_COLUMNS = 5_000
MAX_LINE_BYTES = 4_000_000
# As error messages format them.
MAX_CLASSES_TEXT, MAX_CELL_TEXT = f"{MAX_CLASSES:,}", f"{MAX_CELL_CHARACTERS:,}"

# Bits are packed into BIGINTs, and the sign bit is left alone. Stored models rely on these widths.
WORD_BITS = 63
# A tree reads a value's bin ordinal, 0 to 63, from a bit field of a packed word.
ORDINAL_BITS = 6
ORDINALS_PER_WORD = WORD_BITS // ORDINAL_BITS
MAX_ORDINAL = 2**ORDINAL_BITS - 1
# How many of an attribute's categories get an ordinal of their own.
MAX_CATEGORIES = 32

# Two ids are often packed into one integer, as `first * SPAN + second`, so one `max` or `min` compares both.
# Each span is above the largest id of its kind.
ORDINAL_SPAN = 2**ORDINAL_BITS
ATTRIBUTE_SPAN = 2**11
CLASS_SPAN = 2**12
CLUSTER_SPAN = 2**12
MEMBER_SPAN = 2**6
PATTERN_SPAN = 2**22
# The shuffle ranks of a table that is small enough to need no partitions.
RANK_SPAN = 2**16
# A split is an attribute and a bin ordinal. Its key has one more bit, set if the attribute is ordered.
SPLIT_SPAN = ATTRIBUTE_SPAN * ORDINAL_SPAN
SPLIT_KEY_SPAN = 2 * SPLIT_SPAN
# With more classes, the linear model's fit samples some for each row.
MAX_DENSE_CLASSES = 16
# The regression's features of one binned attribute: a slope and the cosines.
FEATURE_SPAN = 2**5
MAX_COSINES = 16
# The number of conditions in a rule.
SIZE_SPAN = 2**4
# In mining rules, a row group is a class and a power of two.
POWER_BITS = 6
POWER_SPAN = 2**POWER_BITS
ROW_GROUP_BITS = 11 + POWER_BITS

# An encoded cell is its value's id, then a number's sub-bin, then the bits of these flags.
SUB_BIN_BITS = 3
FLAG_BITS = 3
SUB_BINS_PER_BIN = 2**SUB_BIN_BITS
VALUE_SHIFT = SUB_BIN_BITS + FLAG_BITS
AFTER_RANGE_FLAG = 4
MISSING_FLAG = 2
OUT_OF_RANGE_FLAG = 1

# An oblivious tree has up to this many splits. A word holds a row's leaf index in several trees.
MAX_TREE_DEPTH = 9
TREES_PER_WORD = WORD_BITS // MAX_TREE_DEPTH
# Leaf values are fixed-point numbers of this scale, and a word holds those of several classes.
SCORE_SCALE = 2**10
SCORE_BITS = 21
CLASSES_PER_WORD = WORD_BITS // SCORE_BITS
# A stored leaf has a row for each group of this many classes.
WORDS_PER_CLASS_GROUP = 11
CLASSES_PER_GROUP = WORDS_PER_CLASS_GROUP * CLASSES_PER_WORD
# Added to a word of scores, this leaves none of them negative.
SCORE_BIAS = sum(2 ** (SCORE_BITS * n + SCORE_BITS - 1) for n in range(CLASSES_PER_WORD))
# A token has two coefficients of at most this size, so a chunk's sum cannot overflow SCORE_BITS.
MAX_QUANTIZED_COEFFICIENT = 2**10 - 1
TOKENS_PER_CHUNK = 2**9
# The split search sums several counts in one word. `COUNT_UNITS` has the lowest bit of each.
COUNT_BITS = 15
COUNTS_PER_WORD = WORD_BITS // COUNT_BITS
COUNT_UNITS = sum(2 ** (COUNT_BITS * n) for n in range(COUNTS_PER_WORD))
MAX_COUNT = 2**COUNT_BITS - 1
# The upper bound of `hash_seeded`.
HASH_SPAN = 2**31

# The rows of encode/sampling/series.sql.
SERIES_LENGTH = 256
# The scale of the function `quantize`, and the coarser one for the targets of the partition tree.
QUANTIZATION_SCALE = 2**20
TARGET_SCALE = 2**8

# The neighbor metric is fitted on this many probe rows, each with this many neighbors.
PROBE_ROWS = 300
PROBE_NEIGHBORS = 32

# The packed search masks attributes in groups, bounds a scan by a strided sample, and hashes only if
# the patterns are many.
ATTRIBUTE_GROUPS = 8
BOUND_STRIDE = 64
MIN_HASHED_PATTERNS = 2_000

CONSTANTS = {name: value for name, value in globals().items() if name.isupper()}
