/* Keeps passwords, keys and tokens of a command line out of traces, databases and reports.
 *
 * A secret is known by what stands before it, as in `--api-key=X`, `--password X`, `HF_TOKEN=X`,
 * `https://user:X@host/?token=X` and `Authorization: Bearer X`, or by a prefix that its issuer
 * gives it. It becomes "***", or fewer stars if it is shorter, so a text never grows. */
#ifndef RACETAPE_SUPPORT_SECRETS_H
#define RACETAPE_SUPPORT_SECRETS_H

/* In a line as a shell would take it. A second call changes nothing. */
void hide_secrets(char *line);

/* The words without their secrets and with spaces between them, for the caller to free. NULL if
 * memory ran out. */
char *command_line_of(char *const argv[]);

#endif
