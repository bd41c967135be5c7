import os

# Keeps TensorFlow from looking for a cloud metadata server, and from logging its start-up.
os.environ["NO_GCE_CHECK"] = "true"
os.environ["TF_CPP_MIN_LOG_LEVEL"] = "2"
