"""feedscope shows how a training job is fed. `feedscope.marks` describes a loop to it."""
