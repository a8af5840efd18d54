from bm25store.support.cache import Cache


def test_a_cycle_a_little_too_large_mostly_hits():
    cache, hits = Cache(24), 0
    for key in list(range(28)) * 200:
        hits += key in cache.entries
        cache.put(key, None, 1)
        assert len(cache.entries) <= 24
    assert hits > 28 * 200 / 2
