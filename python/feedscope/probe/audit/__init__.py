"""The audit: what the loop was fed. It only looks, and runs none of the job's code."""
