//! The ways of passing data on that only the taint analysis tells apart.

/// A `u8` is the index of an argument, from 0 and without the receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataMove {
    /// Writes its input through the pointers from this argument on: `fmt.Sscan(line, &verb, &name)`.
    ScansInto(u8),
    /// Keeps this argument in its receiver, as a map keeps an element: `m.Store(key, value)`.
    PutsElement(u8),
    /// Returns an element of its receiver: `m.Load(key)`.
    GetsElement,
    /// Puts a value in a context under a key: `context.WithValue(ctx, key, value)`.
    PutsByKey { key: u8, value: u8 },
    /// Returns the value that a context has under the key in argument 0: `ctx.Value(key)`.
    GetsByKey,
    /// Sends the request in argument 0, which a client has usually been given before: `transport.RoundTrip(req)`.
    ForwardsRequest,
    /// Opens a file below the folder that its receiver names, if that is a string: `http.Dir(folder).Open(name)`.
    OpensBelowReceiver,
}
