"""Vector and sparse lists, their fusion, and reranking."""
