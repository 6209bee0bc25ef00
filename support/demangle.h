/* The C++ names of functions and variables. A program that calls this links libiberty. */
#ifndef RACETAPE_SUPPORT_DEMANGLE_H
#define RACETAPE_SUPPORT_DEMANGLE_H

enum name_form {
    WITHOUT_PARAMETERS, /* ns::scale<float> */
    WITH_PARAMETERS,    /* void ns::scale<float>(float*) */
};

/* A name that is not mangled comes back as a copy. The caller frees the result, which is NULL only
 * if memory runs out. */
char *try_demangle(const char *name, enum name_form form);

#endif
