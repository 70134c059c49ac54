-- A sort key for a Python package's version: 0.9 < 0.10, and dev < a < b < rc < release < post.
-- Its parts are the release, the phase, the pre-release number, the post number and the dev number.

arrayMap(_v -> (
    arrayResize(arrayMap(_n -> toUInt32OrZero(_n), splitByChar('.', extract(_v, '[0-9][0-9.]*'))), 4),
    multiIf(match(_v, '[0-9]rc'), 3, match(_v, '[0-9]b'), 2, match(_v, '[0-9]a'), 1, match(_v, '^[v0-9.]+dev'), 0, 4),
    toUInt32OrZero(extract(_v, '[0-9][abrc]+([0-9]+)')),
    ifNull(toInt64OrNull(extract(_v, 'post([0-9]+)')), -1),
    ifNull(toUInt32OrNull(extract(_v, 'dev([0-9]+)')), 4294967295)
), [splitByChar('+', ifNull(toString($version), ''))[1]])[1]
