"""Replay of a git history: would memory have pointed at the place of each fix?"""
