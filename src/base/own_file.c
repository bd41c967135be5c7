#include "base/own_file.h"

#include "base/array.h"
#include "base/path.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum { HEAD_BYTES = 1024 };

/* How each kind of output starts, and what else its first HEAD_BYTES hold. A row stays as long as
 * users may have files that it matches. */
static const struct {
    const char *start, *inside;
} SIGNATURES[] = {
    /* Pages */
    {"<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
     "<meta http-equiv=\"Content-Security-Policy\"",
     "\n<title>feedscope "},
    /* export --format chrome, cat and csv */
    {"{\"displayTimeUnit\": ", "\"ph\": \"M\", \"name\": \"feedscope\""},
    {"[\n  {\"order\": 0, \"id\": 0, \"timestamp\": \"", ""},
    {"start,end,seconds,host,rank,pid,tid,layer,op,call,offset,bytes_asked,bytes,result,error,",
     ""},
    /* --prometheus */
    {"# HELP feedscope_running ", ""},
    /* problems assess */
    {"name,cause,symptom,held_out,profiler_status,xla_status,doc_status,feedscope_status,", ""},
    {"{\n  \"problems\": [", "\"profiler_status\": "},
    /* bench --list_samples and --save_images */
    {"step,epoch,path,offset,bytes,label,fingerprint\n", ""},
    {"\x93NUMPY", "'fortran_order': False, 'shape': ( "},
};

static bool has_signature(const char *path)
{
    char head[HEAD_BYTES + 1] = "";
    gzFile file = gzopen(path, "rbe"); /* reads a file that is not compressed as it is */
    if (!file)
        return false;
    gzread(file, head, HEAD_BYTES);
    gzclose(file);
    for (size_t i = 0; i < COUNT_OF(SIGNATURES); i++)
        if (text_starts_with(head, SIGNATURES[i].start) &&
            memmem(head, HEAD_BYTES, SIGNATURES[i].inside, strlen(SIGNATURES[i].inside)))
            return true;
    return strcmp(head, "[]\n") == 0; /* a cat export of no events */
}

bool own_file_may_replace(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return true; /* it is absent, or the write will fail and say why */
    if (!S_ISREG(status.st_mode))
        return S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode) || S_ISSOCK(status.st_mode);
    return status.st_size == 0 || has_signature(path);
}

bool own_file_check(const char *path, const char *advice, struct error *error)
{
    if (own_file_may_replace(path))
        return true;
    error_format(error, 0, "%s already exists, and feedscope did not write it; %s", path, advice);
    error->code = EEXIST;
    return false;
}
