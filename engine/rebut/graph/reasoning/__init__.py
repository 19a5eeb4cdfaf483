"""Questions about rules themselves, which one graph cannot answer.

A rule is translated into logic over a universe. A bounded universe gives small designs, which the exact pass
then judges. The unbounded one gives proofs.
"""
