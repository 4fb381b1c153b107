"""The video that a run writes: with boxes, blurred, or cropped around its targets."""
