import pandas as pd


def assert_frames_equal(actual, expected, *, check_dtype=False):
    """Numbers may differ by 1e-9. Without `check_dtype`, the index and each engine's NULL are normalized."""
    assert len(expected)
    if not check_dtype:
        actual, expected = (
            frame.astype(object).mask(frame.isna(), float("nan")).infer_objects().reset_index(drop=True)
            for frame in (actual, expected)
        )
    pd.testing.assert_frame_equal(
        actual, expected, check_dtype=check_dtype, check_exact=False, atol=1e-9, rtol=0
    )
