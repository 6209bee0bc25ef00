#ifndef RACETAPE_SUPPORT_MESSAGE_H
#define RACETAPE_SUPPORT_MESSAGE_H

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Prints one line on standard error, after "racetape: ". */
void message(const char *format, ...) PRINTF_LIKE(1);

#endif
