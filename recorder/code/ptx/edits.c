#include "recorder/code/ptx/edits.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

size_t add_edit(struct edits *edits, struct text at, enum side side, const char *text) {
    struct text old = {side == SIDE_AFTER ? at.end : at.start,
                       side == SIDE_BEFORE ? at.start : at.end};
    APPEND(edits->arena, edits->list, {old, side, text, edits->list.count});
    return edits->list.count - 1;
}

static int compare_edits(const void *left, const void *right) {
    const struct edit *a = left;
    const struct edit *b = right;
    if (a->old.start != b->old.start)
        return a->old.start < b->old.start ? -1 : 1;
    return a->side != b->side ? COMPARE(a->side, b->side) : COMPARE(a->number, b->number);
}

char *apply_edits(struct edits *edits, struct text source) {
    size_t size = (size_t)(source.end - source.start) + 1;
    FOR_EACH (edit, edits->list) {
        assert(source.start <= edit->old.start && edit->old.end <= source.end);
        size += strlen(edit->text) + 1;
        assert(edit->supersedes <= edit->number);
        if (edit->supersedes)
            edits->list.items[edit->supersedes - 1].text = "";
    }
    SORT(edits->list, compare_edits);
    char *result = malloc(size);
    if (!result)
        refuse(edits->arena, "memory ran out while its PTX was rewritten");
    char *out = result;
    const char *copied = source.start;
    FOR_EACH (edit, edits->list) {
        if (edit->old.start > copied)
            out = mempcpy(out, copied, (size_t)(edit->old.start - copied));
        if (edit->side != SIDE_INSTEAD && out > result && out[-1] != '\n')
            *out++ = '\n';
        out = stpcpy(out, edit->text);
        copied = edit->old.end > copied ? edit->old.end : copied;
    }
    *(char *)mempcpy(out, copied, (size_t)(source.end - copied)) = '\0';
    return result;
}
