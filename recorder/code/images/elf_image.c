#include "recorder/code/images/forms.h"

#include "recorder/code/cubin/cubin.h"
#include "support/text.h"

#include <string.h>

enum {
    PTX_ARCHITECTURE_SHIFT = 16, /* In e_flags, before CUDA 13. */
};

struct origin_note {
    Elf64_Nhdr header;
    char owner[sizeof "NVIDIA Corp"];
    uint16_t version, ptx_architecture;
};

/* The offsets count from the end of this. */
struct tool_note {
    Elf64_Nhdr header;
    char owner[sizeof "NVIDIA Corp"];
    uint32_t version, object, tool, release, build, options;
};

bool is_elf_image(const void *image) {
    return strncmp(image, ELFMAG, SELFMAG) == 0;
}

/* Moves `end` past a table. False if that lies beyond `limit`. */
static bool cover(size_t *end, uint64_t offset, uint64_t count, size_t item_size, size_t limit) {
    if (offset > limit || count > (limit - offset) / item_size)
        return false;
    if (offset + count * item_size > *end)
        *end = offset + count * item_size;
    return true;
}

static Elf64_Shdr section_header(const char *image, const Elf64_Ehdr *header, size_t index) {
    Elf64_Shdr section;
    memcpy(&section, image + header->e_shoff + index * sizeof section, sizeof section);
    return section;
}

/* Variables without a value may be in sections of NVIDIA's own types. */
static bool has_bytes(const Elf64_Shdr *section) {
    return section->sh_type != SHT_NOBITS &&
           !(section->sh_type >= SHT_LOPROC && section->sh_flags & SHF_WRITE);
}

size_t elf_image_size(const void *image, size_t limit) {
    Elf64_Ehdr header;
    size_t end = sizeof header;
    if (limit < end || !is_elf_image(image))
        return 0;
    memcpy(&header, image, sizeof header);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_CUDA || !header.e_shoff ||
        !cover(&end, header.e_phoff, header.e_phnum, sizeof(Elf64_Phdr), limit) ||
        !cover(&end, header.e_shoff, 1, sizeof(Elf64_Shdr), limit))
        return 0;
    size_t count = header.e_shnum ? header.e_shnum : section_header(image, &header, 0).sh_size;
    if (!cover(&end, header.e_shoff, count, sizeof(Elf64_Shdr), limit))
        return 0;
    for (size_t i = 1; i < count; i++) {
        Elf64_Shdr section = section_header(image, &header, i);
        if (has_bytes(&section) && !cover(&end, section.sh_offset, section.sh_size, 1, limit))
            return 0;
    }
    return end;
}

static unsigned architecture_in_note(Elf_Scn *section) {
    const Elf_Data *data = elf_rawdata(section, NULL);
    struct origin_note note = {0};
    if (data && data->d_buf && data->d_size >= sizeof note)
        memcpy(&note, data->d_buf, sizeof note);
    return note.header.n_namesz == sizeof note.owner ? note.ptx_architecture : 0;
}

static void read_tool_note(Elf_Scn *section, struct ptxas_options *options) {
    const Elf_Data *data = elf_rawdata(section, NULL);
    struct tool_note note;
    if (!data || !data->d_buf || data->d_size < sizeof note)
        return;
    memcpy(&note, data->d_buf, sizeof note);
    size_t start = sizeof note + note.options;
    if (start < data->d_size)
        read_ptxas_options(options, (const char *)data->d_buf + start, data->d_size - start);
}

static void read_sections(Elf *elf, size_t names, struct cubin_origin *origin) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name)
            continue;
        if (strcmp(name, ".note.nv.cuinfo") == 0 || strcmp(name, ".note.nv.cuver") == 0)
            origin->ptx_architecture = architecture_in_note(section);
        if (strcmp(name, ".note.nv.tkinfo") == 0)
            read_tool_note(section, &origin->options);
        origin->holds_ptx |= strcmp(name, PTX_SECTION) == 0;
        /* Each unit's text has a number, so that the linker keeps them apart. */
        origin->is_separate |= starts_with(name, PTX_SECTION ".");
    }
}

struct cubin_origin read_cubin_origin(const void *image, size_t size) {
    struct cubin_origin origin = {0};
    elf_version(EV_CURRENT);
    Elf *elf = elf_image_size(image, size) ? elf_memory((char *)image, size) : NULL;
    GElf_Ehdr header;
    size_t names = 0;
    if (elf && gelf_getehdr(elf, &header) && elf_getshdrstrndx(elf, &names) == 0) {
        origin.is_separate = header.e_type == ET_REL;
        if (header.e_ident[EI_ABIVERSION] < ABI_OF_CUDA_13)
            origin.ptx_architecture = header.e_flags >> PTX_ARCHITECTURE_SHIFT & 0xff;
        read_sections(elf, names, &origin);
    }
    elf_end(elf);
    return origin;
}
