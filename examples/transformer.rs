//! The forward pass of a transformer block as in Llama, from tokens to the loss of predicting each next one.
//! Only the matrix products are ndarray's. The result is compared with plain loops in float64.

use ndarray::{Array1, Array2, Array3, Axis, s};
use ufunctor::{Array, DType, Expr, Lazy, Result, layer_norm, rms_norm, softmax, take};

const ROTARY_BASE: f64 = 10_000.0;
const EPS: f64 = 1e-5;

/// The weights.
pub struct Block {
    heads: usize,
    /// A row for each token. It is the output layer too.
    embedding: Array2<f32>,
    /// The weights of the norms before the attention, the gated layer and the output.
    gains: [Array1<f32>; 3],
    /// Queries, keys, values and output.
    attention: [Array2<f32>; 4],
    /// Gate, up and down.
    gated: [Array2<f32>; 3],
}

fn matrix(array: Array) -> Result<Array2<f32>> {
    array.try_into()
}

impl Block {
    /// A block whose weights are `draw(fan_in)`.
    pub fn new(
        tokens: usize,
        width: usize,
        heads: usize,
        mut draw: impl FnMut(usize) -> f32,
    ) -> Self {
        let mut weights =
            |rows, columns, fan_in| Array2::from_shape_simple_fn((rows, columns), || draw(fan_in));
        Self {
            heads,
            embedding: weights(tokens, width, width),
            gains: [(); 3].map(|()| 1.0 + &weights(1, width, 16).row(0)),
            attention: [(); 4].map(|()| weights(width, width, width)),
            gated: [
                weights(width, 3 * width, width),
                weights(width, 3 * width, width),
                weights(3 * width, width, 3 * width),
            ],
        }
    }

    /// The mean cross-entropy of each token after the first, given those before it.
    pub fn loss(&self, tokens: &Array1<i64>) -> Result<f32> {
        let (inputs, targets) = (tokens.slice(s![..-1]), tokens.slice(s![1..]));
        let x = matrix(take(&self.embedding, inputs, 0)?)?;
        let attended = self.attend(&matrix(rms_norm(&x, &self.gains[0], EPS)?)?)?;
        let x = x.lazy() + &attended;

        let (normed, [gate, up, down]) = (matrix(rms_norm(&x, &self.gains[1], EPS)?)?, &self.gated);
        let hidden = matrix((Expr::from(normed.dot(gate)).silu() * normed.dot(up)).eval()?)?;
        let normed = matrix(layer_norm(x + hidden.dot(down), &self.gains[2], 0, EPS)?)?;

        let logits = Expr::from(normed.dot(&self.embedding.t()));
        let chosen = logits.log_softmax(-1).take_along_axis(Expr::from(targets).expand_dims(1), -1);
        (-chosen.mean(..)).eval()?.item()
    }

    fn attend(&self, x: &Array2<f32>) -> Result<Array2<f32>> {
        let ((len, width), [query, key, value, output]) = (x.dim(), &self.attention);
        let (heads, size) = (self.heads, width / self.heads);
        let by_head =
            |weights| Expr::from(x.dot(weights)).reshape([len, heads, size]).swapaxes(0, 1);
        let (queries, keys) =
            (rotated(&by_head(query), len, size)?, rotated(&by_head(key), len, size)?);
        let values = Array3::<f32>::try_from(by_head(value).eval()?)?;

        let mut scores = Array3::zeros((heads, len, len));
        for (head, mut scores) in scores.outer_iter_mut().enumerate() {
            scores.assign(
                &queries.index_axis(Axis(0), head).dot(&keys.index_axis(Axis(0), head).t()),
            );
        }
        let is_past = Expr::from(true).broadcast_to(&[len, len]).tril(0);
        let scaled = is_past.r#where(scores.lazy() / (size as f64).sqrt(), f64::NEG_INFINITY);
        let shares = Array3::<f32>::try_from(softmax(scaled, -1)?)?;
        let mixed = shares
            .outer_iter()
            .zip(values.outer_iter())
            .map(|(shares, values)| shares.dot(&values));
        Ok(matrix(ufunctor::hstack(mixed)?)?.dot(output))
    }
}

/// Turns each element of a head's first half, with its partner in the second, by an angle that grows with
/// the position.
fn rotated(x: &Expr, len: usize, size: usize) -> Result<Array3<f32>> {
    let (positions, pairs) =
        (Array::arange(0.0, len as f64, 1.0)?, Array::arange(0.0, size as f64, 2.0)?);
    let angles = positions.lazy().outer(Expr::from(ROTARY_BASE).pow(pairs.lazy() / -(size as f64)));
    let [sine, cosine] = angles.sincos().map(|of| of.astype(DType::Float32));
    let (sine, cosine) = (Expr::hstack([-&sine, sine]), cosine.tile(&[2]));
    (x * cosine + x.roll(size as isize / 2, -1) * sine).eval()?.try_into()
}

/// The same loss, from the definitions.
pub fn reference_loss(block: &Block, tokens: &Array1<i64>) -> f64 {
    let wide = |weights: &Array2<f32>| weights.mapv(f64::from);
    let normed = |x: &Array2<f64>, gain: usize, is_centred: bool| {
        let mut x = x.clone();
        for mut row in x.rows_mut() {
            row -= if is_centred { row.sum() / row.len() as f64 } else { 0.0 };
            row /= (row.dot(&row) / row.len() as f64 + EPS).sqrt();
        }
        x * block.gains[gain].mapv(f64::from)
    };
    let (embedding, len) = (wide(&block.embedding), tokens.len() - 1);
    let (width, size) = (embedding.ncols(), embedding.ncols() / block.heads);
    let mut x = Array2::from_shape_fn((len, width), |(at, column)| {
        embedding[[tokens[at] as usize, column]]
    });

    let [query, key, value] =
        [0, 1, 2].map(|which| normed(&x, 0, false).dot(&wide(&block.attention[which])));
    let [query, key] = [query, key].map(|plain| {
        Array2::from_shape_fn((len, width), |(at, column)| {
            let angle =
                at as f64 * ROTARY_BASE.powf(-2.0 * (column % (size / 2)) as f64 / size as f64);
            let partner = match column % size < size / 2 {
                true => -plain[[at, column + size / 2]],
                false => plain[[at, column - size / 2]],
            };
            plain[[at, column]] * angle.cos() + partner * angle.sin()
        })
    });
    let mut mixed = Array2::<f64>::zeros((len, width));
    for (at, head) in ndarray::indices((len, block.heads)) {
        let own = head * size..(head + 1) * size;
        let scores = key.slice(s![..=at, own.clone()]).dot(&query.slice(s![at, own.clone()]));
        let terms = scores.mapv(|score| (score / (size as f64).sqrt()).exp());
        mixed
            .slice_mut(s![at, own.clone()])
            .assign(&(terms.dot(&value.slice(s![..=at, own])) / terms.sum()));
    }
    x += &mixed.dot(&wide(&block.attention[3]));

    let [gate, up] = [0, 1].map(|which| normed(&x, 1, false).dot(&wide(&block.gated[which])));
    x += &(gate.mapv(|gate| gate / (1.0 + (-gate).exp())) * up).dot(&wide(&block.gated[2]));
    let logits = normed(&x, 2, true).dot(&embedding.t());
    let surprise = |at: usize| {
        logits.row(at).mapv(f64::exp).sum().ln() - logits[[at, tokens[at + 1] as usize]]
    };
    (0..len).map(surprise).sum::<f64>() / len as f64
}

/// A block and a text, from a fixed sequence of random numbers.
pub fn sample(tokens: usize, width: usize, len: usize) -> (Block, Array1<i64>) {
    let mut state = 1_u64;
    let mut uniform = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 40) as f32 / (1 << 24) as f32
    };
    let block =
        Block::new(tokens, width, 4, |fan_in| (4.0 * uniform() - 2.0) / (fan_in as f32).sqrt());
    (block, Array1::from_shape_simple_fn(len, || (uniform() * tokens as f32) as i64))
}

fn main() -> Result<()> {
    let (block, tokens) = sample(4000, 256, 257);
    let (loss, reference) = (block.loss(&tokens)?, reference_loss(&block, &tokens));
    println!("loss {loss:.7}, and {reference:.7} in float64");
    println!("relative difference {:.1e}", (f64::from(loss) / reference - 1.0).abs());
    Ok(())
}
