/* Findings on how samples reach the loop: from which ranks, after a resume, and through which
 * descriptor. */
#include "diagnose/rules/samples/samples.h"

#include <inttypes.h>

bool rule_uneven_ranks(const struct facts *facts, struct finding *finding)
{
    if (!facts->lead || (facts->lead->rank == NOT_KNOWN && facts->loader->world_size < 2) ||
        facts->lacks_marks || loop_evaluates(facts->lead))
        return false;
    for (size_t pass = 0; pass < facts->loop->runs.items[facts->lead->run].most_passes; pass++) {
        const struct loop_loader *fewest = NULL, *most = NULL;
        for (size_t i = 0; i < facts->loop->loaders.count; i++) {
            const struct loop_loader *loader = &facts->loop->loaders.items[i];
            if (!loader->is_training || loader->run != facts->lead->run ||
                pass >= loader->passes.count)
                continue;
            const struct loop_pass *own = &loader->passes.items[pass];
            if (own->is_exhausted && (!fewest || own->steps < fewest->passes.items[pass].steps))
                fewest = loader;
            if (!most || own->steps > most->passes.items[pass].steps)
                most = loader;
        }
        if (!fewest || loop_same_process(fewest, most) ||
            fewest->passes.items[pass].steps == most->passes.items[pass].steps)
            continue;
        /* Ranks whose batches were not audited may be a benchmark's, which never meet. */
        bool is_allowed =
            facts->audit->passes.allows_uneven || facts->audit->passes.list.count == 0;
        finding->severity = is_allowed ? SEVERITY_INFO : SEVERITY_WARNING;
        bool has_ranks = fewest->rank != NOT_KNOWN && most->rank != NOT_KNOWN;
        const char *noun = has_ranks ? "rank" : "process";
        EVIDENCE(finding,
                 "In epoch %zu, %s %" PRId64 " ran out after %s, and %s %" PRId64
                 " got %s%s. A rank with batches left waits for ever in the next collective%s.",
                 pass + 1, noun, has_ranks ? fewest->rank : fewest->pid,
                 COUNT(fewest->passes.items[pass].steps, "step"), noun,
                 has_ranks ? most->rank : most->pid,
                 most->passes.items[pass].is_exhausted ? "" : "at least ",
                 NUMBER((double)most->passes.items[pass].steps),
                 is_allowed ? ", unless the job allows for that" : "");
        finding_fix_at(
            finding, facts_site(facts),
            "Give every rank the same number of batches: stop all at the smallest count, "
            "or pad the shorter parts. In PyTorch, `with model.join():` also avoids the "
            "hang.");
        return true;
    }
    return false;
}

bool rule_resume_replays(const struct facts *facts, struct finding *finding)
{
    const struct resumption *resumed = &facts->audit->resumption;
    if (!resumed->after)
        return false;
    /* A new shuffle of the whole dataset only shortens one epoch. */
    finding->severity =
        resumed->begins_alike || resumed->skipped > 0 ? SEVERITY_WARNING : SEVERITY_INFO;
    EVIDENCE(finding, "Training stopped after %s of an epoch, and went on from a checkpoint.",
             COUNT(audited_loop_pass(resumed->before)->steps, "step"));
    if (resumed->replayed > 0)
        MORE_EVIDENCE(finding, "It then began %s, and trained again on at least %s from before.",
                      resumed->begins_alike ? "with the same samples" : "a new shuffle",
                      COUNT(resumed->replayed, "sample"));
    if (resumed->skipped > 0)
        MORE_EVIDENCE(finding, "That epoch left out %s.", COUNT(resumed->skipped, "sample"));
    if (resumed->kind == KEY_INDEX)
        finding_add_examples(finding, "Replayed", resumed->examples);
    finding_fix_at(
        finding, resumed->after->loader->setup->properties.site,
        resumed->replayed > 0
            ? "Save the loader's position with the model, and restore it. torchdata's "
              "StatefulDataLoader has state_dict() for that, and Lightning saves it by "
              "itself. Or save checkpoints only between epochs."
            : "Skip exactly the batches that were trained on before the checkpoint. Check "
              "that a count of steps is not taken for one of samples, or applied twice.");
    return true;
}

bool rule_shared_file_offset(const struct facts *facts, struct finding *finding)
{
    const struct shared_offset *shared = shared_offsets_worst(&facts->dataset_pass->shared_offsets);
    if (!shared)
        return false;
    finding->severity = shared->misplaced_reads > 0 ? SEVERITY_ERROR
                        : shared->interruptions > 0 ? SEVERITY_WARNING
                                                    : SEVERITY_INFO;
    EVIDENCE(finding,
             "%s read %.500s through a descriptor that was opened before they were forked.",
             COUNT(shared->processes, "process"), catalog_path(facts->catalog, shared->file));
    if (shared->interruptions > 0)
        MORE_EVIDENCE(finding, "In %s of %s, another one moved the position after the seek.",
                      units_count(MAX(shared->interruptions, shared->misplaced_reads)).text,
                      COUNT(shared->reads, "read"));
    else
        MORE_EVIDENCE(finding,
                      "None of the %s was seen to go wrong, but only a lock makes it safe.",
                      COUNT(shared->reads, "read"));
    finding_fix_at(finding, facts_site(facts),
                   "Open the file in each worker, on its first sample and not in __init__. Or read "
                   "with os.pread, which has no position to share.");
    return true;
}
