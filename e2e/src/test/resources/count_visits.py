"""Counts the visits of each name in a watched folder, in state that declares no TTL."""

import sys

from pyflink.common import Duration, Encoder, Types, WatermarkStrategy
from pyflink.datastream import KeyedProcessFunction, StreamExecutionEnvironment
from pyflink.datastream.connectors.file_system import (
    FileSink,
    FileSource,
    RollingPolicy,
    StreamFormat,
)
from pyflink.datastream.state import ValueStateDescriptor


class CountVisits(KeyedProcessFunction):
    def open(self, runtime_context):
        self.visits = runtime_context.get_state(ValueStateDescriptor("visits", Types.LONG()))

    def process_element(self, name, context):
        visits = (self.visits.value() or 0) + 1
        self.visits.update(visits)
        yield f"{name} {visits}"


input_folder, output_folder = sys.argv[1:]
source = (
    FileSource.for_record_stream_format(StreamFormat.text_line_format(), input_folder)
    .monitor_continuously(Duration.of_millis(100))
    .build()
)
sink = (
    FileSink.for_row_format(output_folder, Encoder.simple_string_encoder())
    .with_rolling_policy(RollingPolicy.on_checkpoint_rolling_policy())
    .build()
)

env = StreamExecutionEnvironment.get_execution_environment()
names = env.from_source(source, WatermarkStrategy.no_watermarks(), "names")
names.key_by(lambda name: name, Types.STRING()).process(CountVisits(), Types.STRING()).sink_to(sink)
env.execute("count visits")
