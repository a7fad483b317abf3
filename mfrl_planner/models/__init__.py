"""The shipped ONNX models, their cards, and the code that opens them."""
