"""What the local front ends share: whose memory they mean, and files into it."""
