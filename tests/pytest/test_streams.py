"""Examples for plugin.sh that launch in pytest's own process, on two streams that race."""

import player

player.begin("cross_stream_no_event")


def test_produces():
    player.launch()


def test_idles():
    pass


def test_consumes():
    player.launch()
    player.finish()
