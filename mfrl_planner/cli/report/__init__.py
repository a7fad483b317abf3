"""`--report`: pages that open offline. `page.py` is the frame, and knows nothing of plans."""
