"""Runs one cell as a browser would: over a WebSocket to a new kernel. Takes the link of crema connect, and the code."""
import asyncio
import json
import sys
from urllib.parse import urlsplit

from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect


async def main(link, code):
    url = urlsplit(link)
    made = await AsyncHTTPClient().fetch(
        f"http://{url.netloc}/api/kernels?{url.query}", method="POST", body="{}", request_timeout=120
    )
    channels = f"ws://{url.netloc}/api/kernels/{json.loads(made.body)['id']}/channels?{url.query}"
    socket = await websocket_connect(
        HTTPRequest(channels, headers={"Origin": f"http://{url.netloc}"}, request_timeout=120)
    )
    header = {"msg_id": "cell", "msg_type": "execute_request", "session": "test", "version": "5.3"}
    content = {"code": code, "silent": False}
    await socket.write_message(
        json.dumps({"channel": "shell", "header": header, "parent_header": {}, "metadata": {}, "content": content})
    )
    while True:
        message = json.loads(await socket.read_message())
        if message["msg_type"] == "error":
            sys.exit(message["content"]["evalue"])
        if message["msg_type"] == "execute_result":
            return print(message["content"]["data"]["text/plain"])


asyncio.run(main(*sys.argv[1:]))
