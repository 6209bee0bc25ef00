# shellcheck shell=bash
# Drives a headless Chromium with mouse and keys, through the DevTools protocol on a pair of pipes.
# Include tests/support/shell.sh first.
calls=0
session=

# devtools METHOD PARAMETERS: leaves the answer in $answer, and fails at any error of the page.
devtools() {
    printf '{"id":%d,%s"method":"%s","params":%s}\0' $((++calls)) "$session" "$1" "$2" >&"$to_browser"
    while read -r -d '' -t 60 -u "$from_browser" answer; do
        [[ $answer != *'"exceptionDetails":'* && $answer != *'"Log.entryAdded"'* ]] || fail "$answer"
        [[ $answer != "{\"id\":$calls,\"error\""* ]] || fail "$1: $answer"
        [[ $answer != "{\"id\":$calls,"* ]] || return 0
    done
    fail "the browser does not answer: $(tail -n 5 browser.log)"
    exit
}

start_browser() {
    local chromium options=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --remote-debugging-pipe)
    chromium=$(command -v chromium || command -v chromium-browser) || skip "Chromium is not installed"
    [ "$(id -u)" != 0 ] || options+=(--no-sandbox)
    mkfifo calls answers
    HOME=$PWD "$chromium" "${options[@]}" --user-data-dir=profile 3<calls 4>answers &>browser.log &
    browser=$!
    exec {to_browser}>calls {from_browser}<answers
    devtools Target.createTarget '{"url":"about:blank"}'
    devtools Target.attachToTarget "$(jq -c '.result + {flatten: true}' <<<"$answer")"
    session="\"sessionId\":$(jq .result.sessionId <<<"$answer"),"
    devtools Runtime.enable '{}'
    devtools Log.enable '{}'
    resize 1400
}

# It ends when its pipe is closed.
stop_browser() {
    exec {to_browser}>&-
    wait "$browser"
}

# resize WIDTH
resize() {
    devtools Emulation.setDeviceMetricsOverride \
        "{\"width\":$1,\"height\":900,\"deviceScaleFactor\":1,\"mobile\":false}"
}

# evaluate EXPRESSION: leaves its value in $value. It may have no double quote and no backslash.
evaluate() {
    devtools Runtime.evaluate "{\"awaitPromise\":true,\"expression\":
        \"Promise.resolve(${1//$'\n'/ }).then((value) => encodeURIComponent(value))\"}"
    value=${answer#*'"value":"'}
    value=${value%%'"'*}
    printf -v value %b "${value//%/\\x}"
}

# visit FILE[#HAZARD]: loads it afresh.
visit() {
    devtools Page.navigate '{"url":"about:blank"}'
    devtools Page.navigate "{\"url\":\"file://$PWD/$1\"}"
    evaluate "document.readyState == 'complete' || new Promise((done) => (onload = done))"
}

# click SELECTOR
click() {
    evaluate "((element) => {
        element.scrollIntoView({ block: 'center' });
        const box = element.getClientRects()[0];
        return JSON.stringify({ x: box.x + box.width / 2, y: box.y + box.height / 2 });
    })(document.querySelector('$1'))"
    local type
    for type in mousePressed mouseReleased; do
        devtools Input.dispatchMouseEvent "${value%\}},\"type\":\"$type\",\"button\":\"left\",\"clickCount\":1}"
    done
}

# press KEY...
press() {
    local key
    local -A codes=([Tab]=9 [Enter]=13 [Escape]=27 [ArrowUp]=38 [ArrowDown]=40 [/]=191)
    local -A texts=([Enter]='\r' [/]=/)
    for key; do
        devtools Input.dispatchKeyEvent "{\"type\":\"keyDown\",\"key\":\"$key\",
            \"windowsVirtualKeyCode\":${codes[$key]},\"text\":\"${texts[$key]:-}\"}"
    done
}

# enter TEXT
enter() {
    devtools Input.insertText "{\"text\":\"$1\"}"
}

# shows SELECTOR WANTED [COUNT]: the texts of the first visible elements, joined by '|'.
shows() {
    evaluate "[...document.querySelectorAll('$1')].filter((element) => element.checkVisibility())
        .slice(0, ${3:-Infinity}).map((element) => element.textContent).join('|')"
    same "$1" "$value" "$2"
}

# holds EXPRESSION WANTED
holds() {
    evaluate "$1"
    same "$1" "$value" "$2"
}
