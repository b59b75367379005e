import asyncio

from stream_seg.sinks.mqtt.embedded import HOST, start_broker

CONNECT, PINGREQ = b"\x10\x0d\x00\x04MQTT\x04\x02\x00\x3c\x00\x01a", b"\xc0\x00"


async def test_it_shuts_down_while_a_client_is_talking():
    broker, port = await start_broker(0)
    reader, writer = await asyncio.open_connection(HOST, port)
    writer.write(CONNECT)
    assert await reader.readexactly(4) == b"\x20\x02\x00\x00"
    writer.write(PINGREQ * 200)
    await reader.readexactly(2)
    await asyncio.wait_for(broker.shutdown(), 10)
    writer.close()
    assert broker.transitions.is_stopped()
