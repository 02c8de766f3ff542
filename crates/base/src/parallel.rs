//! Work on other threads.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

const MOST_THREADS: usize = 8;
/// As much as the main thread has, since the work may recurse.
const STACK: usize = 8 << 20;

/// `work` on each item, in order. `worth`: how many threads the work would repay starting.
pub fn map<T: Sync, R: Send>(items: &[T], worth: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if worth < 2 || items.len() < 2 {
        return items.iter().map(work).collect();
    }
    // Asking reads several files, which costs about as much as one needless thread.
    let cores = if worth == 2 { 2 } else { std::thread::available_parallelism().map_or(1, usize::from) };
    let count = cores.min(worth).min(MOST_THREADS);
    let batches: Vec<&[T]> = items.chunks(items.len().div_ceil(count * 64)).collect();
    let next = AtomicUsize::new(0);
    let take_batches = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        numbers.map_while(|n| Some((n, batches.get(n)?.iter().map(&work).collect()))).collect::<Vec<(usize, Vec<R>)>>()
    };
    let (sender, from_helpers) = mpsc::channel();
    // Joining a helper would also wait for the system to take its thread down.
    let mut done = std::thread::scope(|threads| {
        for _ in 1..count {
            let help = || sender.send(panic::catch_unwind(AssertUnwindSafe(take_batches)));
            let _ = std::thread::Builder::new().stack_size(STACK).spawn_scoped(threads, help);
        }
        take_batches()
    });
    done.extend(from_helpers.try_iter().flat_map(|batches| batches.unwrap_or_else(|it| panic::resume_unwind(it))));
    done.sort_by_key(|(number, _)| *number);
    done.into_iter().flat_map(|(_, results)| results).collect()
}

/// What `work` gives, or `None` if that takes too long. Its thread is then left to end with the process.
pub fn within<R: Send + 'static>(patience: Duration, work: impl FnOnce() -> R + Send + 'static) -> Option<R> {
    let (sender, receiver) = mpsc::channel();
    let worker = std::thread::Builder::new().stack_size(STACK).spawn(move || _ = sender.send(work())).ok()?;
    match receiver.recv_timeout(patience) {
        Err(RecvTimeoutError::Disconnected) => panic::resume_unwind(worker.join().err()?),
        result => result.ok(),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    #[test]
    fn work_that_never_ends_is_given_up_and_a_panic_is_passed_on() {
        let (_open, never) = std::sync::mpsc::channel::<()>();
        assert_eq!(super::within(Duration::from_millis(1), move || never.recv()), None);
        assert_eq!(super::within(Duration::from_secs(3600), || 7), Some(7));
        assert!(std::panic::catch_unwind(|| super::within::<()>(Duration::from_secs(3600), || panic!())).is_err());
    }

    #[test]
    fn a_helpers_panic_is_passed_on_with_its_message() {
        let (main, both_at_work) = (std::thread::current().id(), std::sync::Barrier::new(2));
        let work = |_: &u8| {
            both_at_work.wait();
            assert!(std::thread::current().id() == main, "the helper");
        };
        let panic = std::panic::catch_unwind(|| super::map(&[1, 2], 2, work)).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"the helper"));
    }

    #[test]
    fn results_keep_the_order_of_their_items() {
        for length in [0, 1, 2, 129, 10_000] {
            let items: Vec<usize> = (0..length).collect();
            assert_eq!(super::map(&items, 8, |item| item + 1), (1..=length).collect::<Vec<_>>());
        }
    }
}
