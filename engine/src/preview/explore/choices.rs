//! Enumerates the ways through a round by playing it again and again, each time choosing otherwise.

/// An odometer whose wheels are found as the round asks for them.
#[derive(Default)]
struct Odometer {
    /// For each choice: the option taken, and how many there were.
    wheels: Vec<(usize, usize)>,
    next: usize,
    has_turned_over: bool,
}

pub(super) struct Choices {
    /// One for the whole round, which tries every combination; or one for each of its nodes, which
    /// tries every option of each node but few combinations.
    odometers: Vec<Odometer>,
    current: usize,
}

impl Choices {
    pub(super) fn new(odometers: usize) -> Self {
        Self { odometers: (0..odometers).map(|_| Odometer::default()).collect(), current: 0 }
    }

    /// The choices that follow are those of the round's node at `index`.
    pub(super) fn focus(&mut self, index: usize) {
        self.current = index.min(self.odometers.len() - 1);
    }

    /// One of `0..options`.
    pub(super) fn pick(&mut self, options: usize) -> usize {
        let odometer = &mut self.odometers[self.current];
        if options < 2 {
            return 0;
        }
        if odometer.next == odometer.wheels.len() {
            odometer.wheels.push((0, options));
        }
        let wheel = &mut odometer.wheels[odometer.next];
        odometer.next += 1;
        // What another node chose may have changed the options.
        *wheel = (wheel.0.min(options - 1), options);
        wheel.0
    }

    /// At first no, then yes.
    pub(super) fn maybe(&mut self) -> bool {
        self.pick(2) == 1
    }

    /// Prepares the next play, and tells whether it is a new one.
    pub(super) fn advance(&mut self) -> bool {
        for odometer in &mut self.odometers {
            odometer.wheels.truncate(std::mem::take(&mut odometer.next));
            while odometer.wheels.pop_if(|(taken, options)| *taken + 1 == *options).is_some() {}
            match odometer.wheels.last_mut() {
                Some((taken, _)) => *taken += 1,
                None => odometer.has_turned_over = true,
            }
        }
        self.current = 0;
        self.odometers.iter().any(|odometer| !odometer.has_turned_over)
    }
}
