#!/bin/bash
# use_page.sh FILE: loads an HTML report in Chromium, filters, sorts and opens its hazards, and prints
# the CPU seconds of the page's thread.
page=$(realpath "$1")
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../../support/shell.sh"
# shellcheck source=tests/html/browser.sh
. "$tests/html/browser.sh"
cp "$page" page.html
start_browser
devtools Performance.enable '{"timeDomain":"threadTicks"}'
visit page.html
press /
enter stage
click '#own th.where button'
click '#own .hazard .where'
devtools Performance.getMetrics '{}'
jq '.result.metrics[] | select(.name == "TaskDuration").value' <<<"$answer"
stop_browser
