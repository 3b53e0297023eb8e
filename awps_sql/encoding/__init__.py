"""Encodes input columns as integer codes, independently of any method.

The input is a relation of `fields`: `row_id`, the attributes as a1, a2 ..., and optionally `label` and
`row_key`.
"""
