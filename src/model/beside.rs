//! Runs two pieces of work at once, when one of them must stay on the calling thread.

/// Runs `elsewhere` in rayon's pool and `here` on this thread. Unlike `rayon::join`, it lets `here` use and return what
/// is not `Send`.
pub fn beside<A: Send, B>(elsewhere: impl FnOnce() -> A + Send, here: impl FnOnce() -> B) -> (A, B) {
    let (span, mut other) = (tracing::Span::current(), None);
    let own = rayon::in_place_scope(|scope| {
        scope.spawn(|_| other = Some(span.in_scope(elsewhere)));
        here()
    });
    (other.expect("a scope waits for what it spawns"), own)
}
