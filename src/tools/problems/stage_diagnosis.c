/* Running both programs under `feedscope record` and `feedscope diagnose`, as a user would.
 *
 * Each is called job.py, in a folder from which every hint of the problem has been removed. Its
 * trace and its output get their names only after the diagnosis. */
#include "base/json_stream.h"
#include "base/tree.h"
#include "base/units.h"
#include "system/install.h"
#include "tools/problems/answer.h"
#include "tools/problems/pairs.h"
#include "tools/problems/stages.h"
#include "tools/problems/store.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

#define STAGE "feedscope"
#define NEUTRAL_NAME "job.py"

/* Of the findings at warning level or above. */
struct warnings {
    size_t count;
    char all[256];      /* "ID (CAUSE), ..." */
    char fitting[1200]; /* the first with the problem's cause and its evidence, or "" */
    bool is_right[ANSWER_PART_COUNT];
};

static bool neutralise(struct work_directory *work_directory, enum program_role role,
                       struct error *error)
{
    const struct problem *problem = work_directory->problem;
    const char *work = work_directory->work.text;
    if (!work_directory_ready(work_directory, error))
        return false;
    DIR *folder = opendir(work);
    if (!folder)
        return error_system(error, errno, "cannot read %s", work);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (problem_entry_is_telling(entry->d_name))
            tree_remove(joined_path(work, "%s", entry->d_name).text);
    closedir(folder);
    return tree_copy(joined_path(problem->folder, "%s", problem->programs[role]).text,
                     joined_path(work, NEUTRAL_NAME).text, NULL, error);
}

static struct job_command own_command(const char *program, const char *verb, const char *option,
                                      const char *trace)
{
    struct job_command command = {0};
    const char *const words[] = {program, verb, option, trace};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        job_command_add(&command, "%s", words[i]);
    return command;
}

static bool record_and_diagnose(struct work_directory *work_directory, const char *program,
                                enum program_role role, struct trial *trial, struct error *error)
{
    const char *name = ROLE_NAMES[role], *kept = work_directory->kept.text;
    if (!neutralise(work_directory, role, error))
        return false;
    struct joined_path trace = joined_path(work_directory->scratch.text, "job.trace");
    struct joined_path kept_trace = joined_path(kept, "%s.trace", name);
    struct trial_plan plan = work_directory_plan(work_directory);
    plan.is_recorder = true;
    tree_remove(trace.text);
    tree_remove(kept_trace.text);
    struct job_command command = own_command(program, "record", "-o", trace.text);
    job_command_add(&command, "--");
    work_directory_add_python(work_directory, role, &command);
    job_command_add(&command, NEUTRAL_NAME);
    const char *log = role == ROLE_BUGGY ? "buggy-traced" : "fixed-traced";
    if (!work_directory_run(work_directory, plan, &command, log, trial, error))
        return false;
    if (role == ROLE_BUGGY ? trial->end == TRIAL_FAILED : trial->end != TRIAL_FINISHED)
        return error_set(error, "the traced %s program %s", name, trial->failure);
    command = own_command(program, "diagnose", "--json", trace.text);
    return (work_directory_do(work_directory, &command, NULL, error) ||
            error_wrap(error, "diagnose")) &&
           tree_copy(joined_path(work_directory->scratch.text, "output").text,
                     joined_path(kept, "%s.diagnosis.json", name).text, NULL, error) &&
           tree_copy(trace.text, kept_trace.text, NULL, error);
}

static bool read_warnings(const struct work_directory *work_directory, enum program_role role,
                          const line_numbers *faulty, struct warnings *warnings,
                          struct error *error)
{
    struct joined_path path =
        joined_path(work_directory->kept.text, "%s.diagnosis.json", ROLE_NAMES[role]);
    struct json_document document;
    bool ok = json_document_read(path.text, &document, error);
    const struct json_value *findings = ok ? json_member(document.root, "findings") : NULL;
    ok = ok && (findings || error_set(error, "%s is not a diagnosis", path.text));
    *warnings = (struct warnings){0};
    JSON_FOR_EACH(finding, findings)
    {
        const char *id = json_as_string(json_member(finding, "id")) ?: "";
        const char *cause = json_as_string(json_member(finding, "root_cause")) ?: "no cause";
        if (strcmp(json_as_string(json_member(finding, "severity")) ?: "info", "info") == 0)
            continue;
        size_t length = strlen(warnings->all);
        snprintf(warnings->all + length, sizeof warnings->all - length, "%s%s (%s)",
                 warnings->count++ ? ", " : "", id, cause);
        const struct problem *problem = work_directory->problem;
        const char *evidence = json_as_string(json_member(finding, "evidence")) ?: "";
        const char *fix = json_as_string(json_member(finding, "fix")) ?: "";
        bool has_cause = strcmp(cause, PROBLEM_CAUSE_NAMES[problem->cause]) == 0;
        bool has_line = answer_names_line(evidence, NEUTRAL_NAME, faulty) ||
                        answer_names_line(fix, NEUTRAL_NAME, faulty);
        warnings->is_right[ANSWER_LINE] |= has_line;
        warnings->is_right[ANSWER_FIX] |= (has_line || has_cause) && answer_names_fix(fix, problem);
        if (!*warnings->fitting && has_cause)
            snprintf(warnings->fitting, sizeof warnings->fitting, " %s: %s", id, evidence);
    }
    json_document_free(&document);
    return ok;
}

static bool judge(const struct work_directory *work_directory, struct problem_outcome *outcome,
                  struct error *error)
{
    struct warnings buggy, fixed;
    line_numbers faulty = {0};
    bool ok = answer_find_lines(work_directory->problem, &faulty, error) &&
              read_warnings(work_directory, ROLE_BUGGY, &faulty, &buggy, error) &&
              read_warnings(work_directory, ROLE_FIXED, &faulty, &fixed, error);
    ARRAY_FREE(&faulty);
    if (!ok)
        return false;
    memcpy(outcome->is_right, buggy.is_right, sizeof outcome->is_right);
    outcome->fixed_warnings = fixed.count;
    score_set(&outcome->scores[TECHNIQUE_FEEDSCOPE],
              *buggy.fitting && !*fixed.fitting ? SCORE_SOLVED : SCORE_UNSOLVED,
              "buggy: %s; fixed: %s.%s", buggy.count ? buggy.all : "no warning",
              fixed.count ? fixed.all : "no warning", buggy.fitting);
    return true;
}

bool stage_diagnosis(struct work_directory *work_directory, struct problem_outcome *outcome,
                     struct error *error)
{
    char program[PATH_MAX], probe[PATH_MAX];
    if (!work_directory->plan->assesses[TECHNIQUE_FEEDSCOPE])
        return true;
    if (work_directory->interpreter.is_container) {
        score_set(&outcome->scores[TECHNIQUE_FEEDSCOPE], SCORE_NOT_APPLIED,
                  "the recorder cannot see into a container; assess from inside it");
        return true;
    }
    if (work_directory->problem->cause == PROBLEM_CAUSE_UNKNOWN)
        return error_set(error,
                         "its folder's name has no root cause, such as API_NUE, to score by");
    if (!install_find_self(program, error) || !install_find("python/feedscope", probe, error))
        return false;
    /* Another build may have other rules, or another probe. */
    uint64_t salt = store_mix_tree(store_mix_tree(0, program, NULL), probe, NULL);
    struct trials trials = {0};
    bool is_kept =
        store_load(work_directory, STAGE, salt, &trials) && judge(work_directory, outcome, error);
    trials_free(&trials);
    if (is_kept)
        return true;
    store_forget(work_directory, STAGE);
    bool ok = true;
    for (enum program_role role = ROLE_BUGGY; ok && role <= ROLE_FIXED; role++)
        ok = (ARRAY_EXTEND(&trials.of[role], 1) || error_no_memory(error)) &&
             record_and_diagnose(work_directory, program, role, trials.of[role].items, error);
    ok = ok && judge(work_directory, outcome, error) &&
         store_save(work_directory, STAGE, salt, &trials, error);
    trials_free(&trials);
    return ok;
}
