/* Finding the samples in plain TFRecord and tar shards, and knowing an image for one sample. */
#ifndef FEEDSCOPE_WORKFLOW_SAMPLE_INDEXER_H
#define FEEDSCOPE_WORKFLOW_SAMPLE_INDEXER_H

#include "analysis/sample_index.h"

/* It reads headers only, without readahead: about a page for each record or tar member. A range
 * takes in its record's framing or its members' headers. A compressed or damaged shard is unknown.
 * `size_bytes` may be NOT_KNOWN. */
sample_indexer index_samples;

#endif
