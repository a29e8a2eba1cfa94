package org.thalweg.bench.stream;

import java.util.function.Function;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.thalweg.bench.harness.Workload;
import org.thalweg.bench.job.Digest;
import org.thalweg.bench.job.EventSource;
import org.thalweg.bench.job.JobTrial;
import org.thalweg.bench.nexmark.AuctionSite;

/** The input of the DataStream jobs: Nexmark's bids without their text, one for every event. */
public final class Bid {
    public long auction;
    public long bidder;
    public long price;

    /** A job from bids to numbers, whose sum must not depend on the order of the bids. */
    static Workload job(
            String name, long events, Function<DataStream<Bid>, DataStream<Long>> definition) {
        return new Workload(
                name,
                Workload.Kind.DATA_STREAM,
                events,
                (setup, series) ->
                        JobTrial.plan(
                                setup,
                                env -> Digest.attach(definition.apply(stream(env)), sum -> sum)));
    }

    static DataStream<Bid> stream(StreamExecutionEnvironment env) {
        AuctionSite site = AuctionSite.of(env.getConfiguration());
        return env.fromSource(
                new EventSource<Bid>(site.schedule(), () -> event -> of(site, event)),
                WatermarkStrategy.noWatermarks(),
                "bids",
                Types.POJO(Bid.class));
    }

    private static Bid of(AuctionSite site, long event) {
        Bid bid = new Bid();
        bid.auction = site.auctionOfBid(event);
        bid.bidder = site.bidder(event);
        bid.price = site.price(event);
        return bid;
    }
}
