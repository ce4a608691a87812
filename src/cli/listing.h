/* Tables of plain words, for `list` and `devices`. */
#pragma once

#include "base/text.h"
#include "cli/options.h"
#include "report/page.h"

/* These commands take --format table or json. */
bool listing_parse_format(const struct options *options, bool *as_json, struct error *err);

/* As JSON, an object with a list of rows under each table's title. */
void listing_write(struct page *page, bool as_json, struct text *out);
