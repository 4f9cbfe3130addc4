"""The search index: a cache of the store, on local disk, that is read without LanceDB."""
