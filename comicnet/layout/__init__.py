"""The layout head: from a network's maps, votes and detections to a page's frames and boxes, as one ONNX graph."""
