//! The background threads of a process, shared by all its stores.
//!
//! Each lane has threads of its own, so a long compaction or download never delays a flush. A job
//! runs one step at a time per lane, then goes to the back of the queue.

use crate::{Error, Result};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use parking_lot::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

const TICK: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Lane {
    Flush,
    Compaction,
    Transfer,
}

const LANES: [Lane; 3] = [Lane::Flush, Lane::Compaction, Lane::Transfer];

pub(crate) trait Job: Send + Sync {
    /// Does one piece of work and tells whether more may be waiting. Must not panic.
    fn step(&self, lane: Lane) -> bool;
}

/// A job's place in the queues.
pub(crate) struct Ticket {
    job: Weak<dyn Job>,
    /// `None` in the channel ends a thread.
    queues: Vec<Sender<Option<Arc<Ticket>>>>,
    /// Requests not yet served. The ticket is in a lane's queue, or running, while this is not zero.
    requests: [AtomicUsize; LANES.len()],
}

impl Ticket {
    pub fn request(self: &Arc<Self>, lane: Lane) {
        if self.requests[lane as usize].fetch_add(1, SeqCst) == 0 {
            self.enqueue(lane);
        }
    }

    /// Whether there are no threads, so that whoever waits must do the work.
    pub fn is_manual(&self) -> bool {
        self.queues.is_empty()
    }

    fn enqueue(self: &Arc<Self>, lane: Lane) {
        if let Some(queue) = self.queues.get(lane as usize) {
            let _ = queue.send(Some(self.clone()));
        }
    }

    fn serve(self: &Arc<Self>, lane: Lane) {
        let requests = &self.requests[lane as usize];
        let seen = requests.load(SeqCst);
        let more = self.job.upgrade().is_some_and(|job| job.step(lane));
        if more || requests.fetch_sub(seen, SeqCst) != seen {
            self.enqueue(lane);
        }
    }
}

/// The threads that flush, compact and transfer. Dropping the last reference ends and joins them.
#[derive(Default)]
pub struct Workers {
    queues: Vec<Sender<Option<Arc<Ticket>>>>,
    tickets: Arc<Mutex<Vec<Weak<Ticket>>>>,
    stop_ticking: Option<Sender<()>>,
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    /// Starts the threads.
    pub fn start(threads_per_lane: usize) -> Result<Arc<Self>> {
        let mut workers = Self::default();
        for lane in LANES {
            let (queue, tickets) = crossbeam_channel::unbounded::<Option<Arc<Ticket>>>();
            workers.queues.push(queue);
            for _ in 0..threads_per_lane.max(1) {
                let tickets = tickets.clone();
                workers.spawn(format!("thalweg-{lane:?}").to_lowercase(), move || {
                    tickets.iter().map_while(|ticket| ticket).for_each(|ticket| ticket.serve(lane));
                })?;
            }
        }
        let (stop_ticking, stopped) = crossbeam_channel::bounded(0);
        workers.stop_ticking = Some(stop_ticking);
        let tickets = workers.tickets.clone();
        workers.spawn("thalweg-tick".into(), move || tick(&tickets, &stopped))?;
        Ok(Arc::new(workers))
    }

    /// No threads: the caller steps each store by hand, and a wait does the work that it waits for.
    pub fn manual() -> Arc<Self> {
        Arc::default()
    }

    pub(crate) fn enrol(&self, job: Weak<dyn Job>) -> Arc<Ticket> {
        let queues = self.queues.clone();
        let ticket = Arc::new(Ticket { job, queues, requests: Default::default() });
        let mut tickets = self.tickets.lock();
        tickets.retain(|ticket| ticket.strong_count() > 0);
        tickets.push(Arc::downgrade(&ticket));
        ticket
    }

    fn spawn(&mut self, name: String, work: impl FnOnce() + Send + 'static) -> Result<()> {
        let thread = thread::Builder::new().name(name.clone()).spawn(work);
        self.threads.push(thread.map_err(|cause| Error::io("start thread", name, cause))?);
        Ok(())
    }
}

/// Expiry and a filling disk need attention even when a job is idle.
fn tick(tickets: &Mutex<Vec<Weak<Ticket>>>, stopped: &Receiver<()>) {
    while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
        for ticket in tickets.lock().iter().filter_map(Weak::upgrade) {
            ticket.request(Lane::Compaction);
            ticket.request(Lane::Transfer);
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.stop_ticking = None;
        for queue in &self.queues {
            for _ in &self.threads {
                let _ = queue.send(None);
            }
        }
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}
