"""What each user has stored, and all that changes it. Start at `user_store.py`."""
