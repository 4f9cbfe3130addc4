"""A local git repository: whose memory it is, its version, and how episodes stand to its code."""

from codemem.checkout.checkout import Checkout

__all__ = ["Checkout"]
