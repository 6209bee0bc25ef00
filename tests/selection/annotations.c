#include "tests/selection/annotations.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <locale.h>
#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST = 64
};

static nvtxRangeId_t ids[MOST];
static unsigned id_count;

/* The program's own locale stays "C". */
static const wchar_t *widen(const char *text) {
    static _Thread_local wchar_t wide[MOST];
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(unicode);
    mbstowcs(wide, text, MOST - 1);
    uselocale(before);
    freelocale(unicode);
    return wide;
}

static nvtxEventAttributes_t event_of(nvtxDomainHandle_t domain, const char *name) {
    nvtxEventAttributes_t event = {.version = NVTX_VERSION, .size = sizeof event};
    name += *name == '+';
    if (*name == '#') {
        event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
        event.message.registered = name[1] == '~'
                                       ? nvtxDomainRegisterStringW(domain, widen(name + 2))
                                       : nvtxDomainRegisterStringA(domain, name + 1);
    } else if (*name == '~') {
        event.messageType = NVTX_MESSAGE_TYPE_UNICODE;
        event.message.unicode = widen(name + 1);
    } else if (*name) {
        event.messageType = NVTX_MESSAGE_TYPE_ASCII;
        event.message.ascii = name;
    }
    return event;
}

static void push(nvtxDomainHandle_t domain, const char *name) {
    nvtxEventAttributes_t event = event_of(domain, name);
    if (domain)
        nvtxDomainRangePushEx(domain, &event);
    else if (strchr("+#", *name))
        nvtxRangePushEx(&event);
    else if (*name == '~')
        nvtxRangePushW(event.message.unicode);
    else
        nvtxRangePushA(name);
}

static nvtxRangeId_t start(nvtxDomainHandle_t domain, const char *name) {
    nvtxEventAttributes_t event = event_of(domain, name);
    if (domain)
        return nvtxDomainRangeStartEx(domain, &event);
    if (strchr("+#", *name))
        return nvtxRangeStartEx(&event);
    return *name == '~' ? nvtxRangeStartW(event.message.unicode) : nvtxRangeStartA(name);
}

static void end(nvtxDomainHandle_t domain, const char *number) {
    nvtxRangeId_t id = ids[strtoul(number, NULL, 10) % MOST];
    if (domain)
        nvtxDomainRangeEnd(domain, id);
    else
        nvtxRangeEnd(id);
}

bool annotate(const char *call, char *name) {
    const char *title = strchr(name, '/') ? strsep(&name, "/") : NULL;
    nvtxDomainHandle_t domain = !title          ? NULL
                                : *title == '~' ? nvtxDomainCreateW(widen(title + 1))
                                                : nvtxDomainCreateA(title);
    if (strcmp(call, "push") == 0)
        push(domain, name);
    else if (strcmp(call, "pop") == 0)
        (void)(domain ? nvtxDomainRangePop(domain) : nvtxRangePop());
    else if (strcmp(call, "start") == 0)
        ids[id_count++ % MOST] = start(domain, name);
    else if (strcmp(call, "end") == 0)
        end(domain, name);
    else
        return false;
    return true;
}
#else
bool annotate(const char *call, char *name) {
    (void)call;
    (void)name;
    return false;
}
#endif
