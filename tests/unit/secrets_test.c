/* Which parts of a command line are hidden. */
#include "support/message.h"
#include "support/secrets.h"
#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>

static void expect_line(const char *line, const char *wanted) {
    char *copy = strdup(line);
    for (int call = 0; call < 2; call++) {
        hide_secrets(copy);
        assert_string_equal(copy, wanted);
    }
    free(copy);
}

static void secrets_in_a_line_are_hidden(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"./a --api-key=s3cret --n 3", "./a --api-key=*** --n 3"},
        {"./a --api_key s3cret in.txt", "./a --api_key *** in.txt"},
        {"./a -password s3cret --apiKey=s3cret", "./a -password *** --apiKey=***"},
        {"./a --token 123456 --hf-token -abcd", "./a --token *** --hf-token ***"},
        {"./a --client-secret='s3 cret' x", "./a --client-secret=*** x"},
        {"./a \"--secret=s3 cret\" x", "./a \"--secret=***\" x"},
        {"./a --password s3\\ cret x", "./a --password *** x"},
        {"./a --password \\\n s3cret", "./a --password \\\n ***"},
        {"./a --password=it's x", "./a --password=*** x"},
        {"./a --pass=a", "./a --pass=*"},
        {"env HF_TOKEN=s3cret PGPASSWORD=s3cret N=1 a", "env HF_TOKEN=*** PGPASSWORD=*** N=1 a"},
        {"SECRET_KEY_BASE=s3cret API_KEY_2=s3cret a", "SECRET_KEY_BASE=*** API_KEY_2=*** a"},
        {"a --env=AWS_SECRET_ACCESS_KEY=s3/cr+et", "a --env=AWS_SECRET_ACCESS_KEY=***"},
        {"a wandb.api_key=s3cret lr=1", "a wandb.api_key=*** lr=1"},
        {"a --db postgres://me:s3cret@host:5432/db", "a --db postgres://***@host:5432/db"},
        {"a https://me:s3@cret@host/x@2", "a https://***@host/x@2"},
        {"a https://me:s3/cr#et@host/x", "a https://***@host/x"},
        {"a https://s3cret@host/x redis://:s3cret@h", "a https://***@host/x redis://***@h"},
        {"a me:s3cret@tcp(host)/db", "a me:***@tcp(host)/db"},
        {"a 'https://h/x?n=1&access_token=s3cret&m=2'", "a 'https://h/x?n=1&access_token=***&m=2'"},
        {"a \"https://h/?X-Amz-Signature=s3cret\" x", "a \"https://h/?X-Amz-Signature=***\" x"},
        {"a -H 'Authorization: Bearer s3cret' x", "a -H 'Authorization: Bearer ***' x"},
        {"a -H Authorization: Basic s3cret x", "a -H Authorization: Basic *** x"},
        {"a -H \"Cookie: a=s3; b=cret\" x", "a -H \"Cookie: ***\" x"},
        {"a --header X-Api-Key:s3cret", "a --header X-Api-Key:***"},
        {"a '{\"n\": 1, \"password\": \"s3 cret\" }'", "a '{\"n\": 1, \"password\": *** }'"},
        {"os.environ['HF_TOKEN'] = 's3cret' ; f()", "os.environ['HF_TOKEN'] = *** ; f()"},
        {"curl -u me@home:s3cret h", "curl -u me@home:*** h"},
        {"sshpass -p s3cret ssh h; mkdir -p out", "sshpass -p *** ssh h; mkdir -p out"},
        {"mysql -ps3cret && wandb login s3cret", "mysql -p*** && wandb login ***"},
        {"a hf_0123456789abcdefABCDEF x", "a *** x"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_line(cases[i][0], cases[i][1]);
}

static void harmless_arguments_stay(void **state) {
    (void)state;
    static const char *const lines[] = {
        "python a.py --max-tokens 100 --tokenizer gpt2 --max_new_tokens=20 --token-budget 4096",
        "a --num-key-value-heads 8 --key-size=32 --sort-key name --eos-token-id 2",
        "a --keys-per-thread 4",
        "a --password-file /run/secret --token-path=t.txt --author me --passes 3 --monkey=1",
        "a --use-auth --verbose --auth -v",
        "a https://host:80/pkg@2 tcp://host:23456 https://host/?page=2&q=a@b git@host:repo",
        "a --kernel ns::key::sort hf_llama2_7b_checkpoint -p 4 -u train.py secret.txt token out",
        "",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        expect_line(lines[i], lines[i]);
}

static void an_argument_is_hidden_whole(void **state) {
    (void)state;
    static const char *const cases[][6] = {
        {"a --password *** x", "a", "--password", "s3 'cr et", "x"},
        {"a --env=TOKEN=*** x", "a", "--env=TOKEN=s3 cr;et", "x"},
        {"a -H Authorization: Bearer *** x", "a", "-H", "Authorization: Bearer s3 cret", "x"},
        {"a --user me:*** x", "a", "--user", "me:s3 cret", "x"},
        {"a --token-budget 4096 --token-x", "a", "--token-budget", "4096", "--token-x"},
        {"sh -ec TOKEN=*** ./a --key *** --n 1", "sh", "-ec",
         "TOKEN=s3cret ./a --key 's3 cret' --n 1"},
        {"ssh h ./a --key=*** --n 1", "ssh", "h", "./a --key=s3cret --n 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *line = command_line_of((char *const *)&cases[i][1]);
        assert_string_equal(line, cases[i][0]);
        expect_line(line, cases[i][0]);
        free(line);
    }
}

static void any_line_only_shrinks(void **state) {
    (void)state;
    static const char *const pieces[] = {"--token", "key", "=",      ":",  "://", "@",  "/",
                                         " ",       "'",   "\"",     "\\", "-u",  "-p", "login",
                                         "?",       "&",   "Bearer", "x",  "]"};
    seed_random(1);
    for (int round = 0; round < 20000; round++) {
        char line[128] = "";
        for (uint32_t count = random_below(12); count > 0; count--)
            strncat(line, pieces[random_below(COUNT_OF(pieces))], 8);
        char *copy = strdup(line);
        char *joined = command_line_of((char *[]){copy, copy, NULL});
        assert_in_range(strlen(joined), 1, 2 * strlen(line) + 1);
        hide_secrets(copy);
        assert_in_range(strlen(copy), 0, strlen(line));
        free(joined);
        free(copy);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_in_a_line_are_hidden),
        cmocka_unit_test(harmless_arguments_stay),
        cmocka_unit_test(an_argument_is_hidden_whole),
        cmocka_unit_test(any_line_only_shrinks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
