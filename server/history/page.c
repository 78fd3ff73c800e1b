#include "server/history/page.h"

#include <stdlib.h>
#include <string.h>

static bool is_wanted(const char *wanted, const char *text)
{
    return !wanted || (text && strcmp(wanted, text) == 0);
}

static bool is_wanted_engine(const char *wanted, const char *engine)
{
    size_t length = wanted ? strlen(wanted) : 0;
    return !wanted ||
           (strncmp(wanted, engine, length) == 0 && (!engine[length] || engine[length] == ':'));
}

static bool passes(const struct run_filter *filter, const struct run_record *record)
{
    return record->started_us >= filter->since_us && record->started_us < filter->until_us &&
           is_wanted(filter->host, record->host) && is_wanted(filter->label, record->label) &&
           (!filter->by_hash || filter->request_hash == record->request_hash) &&
           (!filter->by_warmup || filter->warmup == record->warmup) &&
           is_wanted(filter->kind, record->kind) &&
           is_wanted(filter->status, job_state_names[record->report.state]) &&
           is_wanted_engine(filter->engine, record->report.engine);
}

static void drop_oldest(struct page *page)
{
    struct run_record *oldest = page->records[--page->count];
    page->filter.since_us = oldest->started_us + 1;
    page->bytes -= record_text_size(oldest);
    page->more = true;
    free(oldest);
}

/* An id may be used again. */
static bool is_same_run(const struct run_record *held, const struct run_record *offered)
{
    return offered->started_us - held->started_us < MOST_MOVED_US &&
           strcmp(held->id, offered->id) == 0;
}

void page_offer(struct page *page, const struct run_record *record)
{
    if (!passes(&page->filter, record))
        return;
    size_t place = page->count;
    while (place > 0 && page->records[place - 1]->started_us <= record->started_us)
        place--;
    if (place < page->count && is_same_run(page->records[place], record))
        return;

    struct run_record *copy = record_copy(record);
    if (!copy) {
        page->out_of_memory = true;
        return;
    }
    memmove(&page->records[place + 1], &page->records[place],
            (page->count++ - place) * sizeof page->records[0]);
    page->records[place] = copy;
    page->bytes += record_text_size(copy);
    while (page->count > page->limit || (page->count > 1 && page->bytes > PAGE_MAX_BYTES))
        drop_oldest(page);
}

void page_free(struct page *page)
{
    while (page->count > 0)
        free(page->records[--page->count]);
}
