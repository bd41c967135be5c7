#include "import/importer.h"

#define ADDRESS(importer) &(importer),
static const struct importer *const IMPORTERS[] = {EVERY_IMPORTER(ADDRESS) NULL};

const struct importer *importer_for(const char *path)
{
    for (const struct importer *const *importer = IMPORTERS; *importer; importer++)
        if ((*importer)->recognises(path))
            return *importer;
    return NULL;
}
