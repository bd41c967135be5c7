"""Training jobs to measure. They are ordinary scripts, and use nothing else of feedscope."""
