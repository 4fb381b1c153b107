"""Network cameras on loopback, which ask for a password."""

import base64
import re
import socketserver
import struct
import threading
import time
from contextlib import contextmanager, suppress

import av
import cv2

PASSWORD = "s3cr3t"
_LOGIN = "Basic " + base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
_SDP = "v=0\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"


@contextmanager
def camera(scheme, frames=(), *, rate=100, stall=False, file=None):
    """Yield a URL: H.264 over RTSP, or over HTTP Motion JPEG or a `file`. With `stall` it never hangs up."""
    over = threading.Event()

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(ConnectionError):
                while request := "".join(iter(lambda: self.rfile.readline().decode().strip("\r\n "), "")):
                    if _LOGIN not in request:
                        self.reply(request, "401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"')
                    elif request.startswith("DESCRIBE"):
                        self.reply(request, "200 OK", "Content-Type: application/sdp", _SDP.encode())
                    elif file:
                        self.reply(request, "200 OK", "Connection: close", file.read_bytes())
                        return
                    elif request.startswith(("PLAY", "GET /")):
                        self.play(request)
                        return
                    else:
                        self.reply(
                            request, "200 OK", "Session: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1"
                        )

        def reply(self, request, status, headers, body=b""):
            number = re.search(r"CSeq: \d+", request)
            first = f"RTSP/1.0 {status}\r\n{number[0]}" if number else f"HTTP/1.1 {status}"
            self.wfile.write(f"{first}\r\n{headers}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)

        def play(self, request):
            if scheme == "rtsp":
                self.reply(request, "200 OK", "Session: 1")
            else:
                self.wfile.write(
                    b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=f\r\n\r\n"
                )
            for data in _rtp(frames) if scheme == "rtsp" else map(_jpeg_part, frames):
                self.wfile.write(data)
                time.sleep(1 / rate)
            if stall:
                over.wait()

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"{scheme}://admin:{PASSWORD}@127.0.0.1:{server.server_address[1]}/live?pwd={PASSWORD}"
        finally:
            over.set()
            server.shutdown()


def _jpeg_part(frame):
    jpeg = cv2.imencode(".jpg", frame)[1].tobytes()
    return b"--f\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)


def _rtp(frames):
    """RFC 6184's single NAL unit packets, interleaved as in RFC 2326, at 25 frames a second."""
    encoder = av.CodecContext.create("libx264", "w")
    encoder.options = {"tune": "zerolatency", "crf": "15", "x264-params": "slice-max-size=1200"}
    encoder.width, encoder.height, encoder.pix_fmt, encoder.framerate = 320, 240, "yuv420p", 25
    sent = 0
    for index, frame in enumerate(frames):
        (packet,) = encoder.encode(av.VideoFrame.from_ndarray(frame, "bgr24"))
        units, data = re.split(b"\0\0\0?\1", bytes(packet))[1:], b""
        for place, unit in enumerate(units, 1):
            kind = 96 | (place == len(units)) << 7
            data += (
                struct.pack(">cBHBBHII", b"$", 0, 12 + len(unit), 0x80, kind, sent, 3600 * (index + 1), 1)
                + unit
            )
            sent += 1
        yield data
