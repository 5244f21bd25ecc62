"""Stopping a mistake before it is made. Guards run before every commit and tool call, so imports here stay cheap."""
