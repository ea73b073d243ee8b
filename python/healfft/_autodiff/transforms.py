"""The transforms as functions, for any library. Precision and device follow the input.

Plain Python, so that torch.compile can trace it.
"""

from typing import Any, Generic, Unpack

from .._arrays.arguments import euler_angles
from .._arrays.spaces import Array
from .._core.shapes import points_shape
from .._core.spec import Options, Pixelisation, Spec, fixed_as, laplacian_power
from .fixed_points import FixedPoints
from .layout import options_of_coefficients
from .library import In, Library, Out
from .operators import Call


class Transforms(Library[Out], Generic[In, Out]):
    def forward(
        self,
        x: In,
        /,
        nside: Pixelisation = None,
        lmax: int | None = None,
        mmax: int | None = None,
        *,
        iterations: int = 0,
        **options: Unpack[Options],
    ) -> Out:
        r"""Analysis: computes coefficients from maps.

        For a real scalar field it starts from the sum below, where :math:`w_p` is the weight of pixel :math:`p`.
        Each iteration then adds the analysis of what a synthesis leaves of the map.

        .. math:: a_{lm} = \sum_p w_p \, f_p \, Y_{lm}^*(p)

        With `transform="ring_fft"`, it computes the Fourier modes of each ring instead. In JAX and PyTorch it is
        differentiable in `x`.

        Args:
            x: Maps of shape `(..., npix)`, or `(..., components, npix)` for a field with several components. On a grid,
                `grid.shape` takes the place of `npix`. They are real unless `field="complex"`. Leading axes are a
                batch.
            nside, lmax, mmax: As for :class:`~healfft.Plan`. `nside` may be a :class:`~healfft.Grid`.
            iterations: The number of refinements. HEALPix has no exact quadrature, so they make the result more
                accurate there. healpy's default is 3.
            **options: Any of :class:`~healfft.Options`.

        Returns:
            Coefficients of shape `(..., nalm)` or `(..., components, nalm)`, in the precision of `x`. They are complex
            unless `alm_layout="real_packed"`. A dense layout has two axes in place of `nalm`: see :doc:`/conventions`.

        Raises:
            ValueError: If the result would be far from the coefficients. That happens on a named grid that is too
                coarse, and with iterations on HEALPix above `lmax = 4 * nside`. The option `unchecked_analysis` allows
                both.

        Example:
            A map of ones has :math:`a_{00} = \sqrt{4 \pi}`.

            >>> alm = healfft.forward(np.ones(12 * 8**2), 8, 16)
            >>> alm.shape, round(float(alm[0].real), 6)
            ((153,), 3.544908)
        """
        x, spec = self.described(x, nside, lmax, mmax, options)
        return self.apply(Call("forward", spec, (self.integer("iterations", iterations),)), x)

    def inverse(
        self,
        x: In,
        /,
        nside: Pixelisation = None,
        lmax: int | None = None,
        mmax: int | None = None,
        **options: Unpack[Options],
    ) -> Out:
        r"""Synthesis: computes maps from coefficients.

        For a real scalar field it is the sum below, where :math:`c_0 = 1`, and :math:`c_m = 2` for :math:`m > 0`.

        .. math:: f_p = \sum_{l,\, m \ge 0} c_m \operatorname{Re} \left( a_{lm} Y_{lm}(p) \right)

        It is exact on any grid. With `transform="ring_fft"`, it computes maps from the Fourier modes of their rings.
        In JAX and PyTorch it is differentiable in `x`.

        Args:
            x: Coefficients, in the shape that :func:`healfft.forward` returns. Leading axes are a batch.
            nside, lmax, mmax: As for :class:`~healfft.Plan`. `nside` may be a :class:`~healfft.Grid`.
            **options: Any of :class:`~healfft.Options`.

        Returns:
            Maps in the shape that :func:`healfft.forward` takes, and in the precision of `x`.

        Example:
            On a Gauss-Legendre grid, analysis undoes synthesis.

            >>> grid = healfft.Grid.gauss_legendre(3, 5)
            >>> alm = np.array([1, 2, 3, 4 + 1j, 5j, 6])
            >>> maps = healfft.inverse(alm, grid, 2)
            >>> maps.shape, np.allclose(healfft.forward(maps, grid, 2), alm)
            ((3, 5), True)
        """
        x, spec = self.described(x, nside, lmax, mmax, options)
        return self.apply(Call("inverse", spec), x)

    def forward_adjoint(
        self,
        x: In,
        /,
        nside: Pixelisation = None,
        lmax: int | None = None,
        mmax: int | None = None,
        *,
        iterations: int = 0,
        **options: Unpack[Options],
    ) -> Out:
        """The adjoint of :func:`healfft.forward`: computes maps from coefficients.

        Without iterations, it is a synthesis in which each pixel is multiplied by its weight. It refuses the same
        cases as `forward`. :func:`healfft.inverse_adjoint` describes the inner products.
        In JAX and PyTorch it is differentiable in `x`.

        Args:
            x: Coefficients, in the shape that `forward` returns. Leading axes are a batch.
            nside, lmax, mmax: As for :class:`~healfft.Plan`. `nside` may be a :class:`~healfft.Grid`.
            iterations: Those of the analysis whose adjoint this is.
            **options: Any of :class:`~healfft.Options`.

        Returns:
            Maps in the shape that `forward` takes, and in the precision of `x`.

        Example:
            >>> alm = np.array([1, 2, 3j])
            >>> np.allclose(healfft.forward_adjoint(alm, 2, 1), healfft.inverse(alm, 2, 1) * 4 * np.pi / 48)
            True
        """
        x, spec = self.described(x, nside, lmax, mmax, options)
        return self.apply(Call("forward", spec, (self.integer("iterations", iterations),), is_adjoint=True), x)

    def inverse_adjoint(
        self,
        x: In,
        /,
        nside: Pixelisation = None,
        lmax: int | None = None,
        mmax: int | None = None,
        **options: Unpack[Options],
    ) -> Out:
        r"""The adjoint of :func:`healfft.inverse`: computes coefficients from maps, with no pixel weights.

        .. math:: a_{lm} = \sum_p f_p \, Y_{lm}^*(p)

        It is the adjoint under the inner product that counts each coefficient of a real field with m > 0 twice, since
        that stands for -m too. :func:`healfft.alm_labels` returns those weights. In JAX and PyTorch it is
        differentiable in `x`.

        Args:
            x: Maps, in the shape that :func:`healfft.forward` takes. Leading axes are a batch.
            nside, lmax, mmax: As for :class:`~healfft.Plan`. `nside` may be a :class:`~healfft.Grid`.
            **options: Any of :class:`~healfft.Options`.

        Returns:
            Coefficients in the shape that `inverse` takes, and in the precision of `x`.

        Example:
            >>> alm, maps = np.array([1, 2, 3j]), np.arange(48.0)
            >>> weights = healfft.alm_labels(1).multiplicity
            >>> among_alm = np.vdot(weights * alm, healfft.inverse_adjoint(maps, 2, 1)).real
            >>> np.allclose(among_alm, healfft.inverse(alm, 2, 1) @ maps)
            True
        """
        x, spec = self.described(x, nside, lmax, mmax, options)
        return self.apply(Call("inverse", spec, is_adjoint=True), x)

    def inverse_at(
        self,
        x: In,
        /,
        positions: In | FixedPoints,
        lmax: int,
        mmax: int | None = None,
        *,
        rotations: In | None = None,
        check: bool | None = None,
        **options: Unpack[Options],
    ) -> Out:
        """Synthesis at points: evaluates a field anywhere on the sphere.

        Each call sorts its points. To sort them once for many calls, use :class:`~healfft.Points` with a plan, or
        :func:`healfft.jax.sort_points` or :func:`healfft.torch.sort_points`.

        In JAX and PyTorch it is differentiable in `x`, `positions` and `rotations`, on the poles too. `vmap` makes one
        transform if it maps only `x`, or only the points. Otherwise it loops over the sets of points.

        Args:
            x: Coefficients, in the shape that :func:`healfft.forward` returns. Leading axes are a batch, whose items
                share the points.
            positions: Colatitude and longitude in radians, of shape `(*shape, 2)`, where `shape` has at least one axis.
                They are read in their own precision. Single precision costs a relative error of about `1e-7 * lmax`.
                JAX and PyTorch also take :class:`~healfft.FixedPoints`.
            lmax, mmax: The highest degree and order. `mmax` defaults to `lmax`.
            rotations: An angle psi for each point, of shape `shape`. A field of spin s is multiplied by `exp(i s psi)`.
            check: Whether to wait for the stream and raise a `ValueError` for a bad point, as :class:`~healfft.Points`
                does. Without the check, a bad point has the value NaN. `healfft` checks by default. JAX and PyTorch
                never do, and raise a `TypeError` for `True`.
            **options: Those of :class:`~healfft.Options` that a points plan takes, such as `field`, `spin` and
                `tolerance`.

        Returns:
            Values of shape `(..., *shape)` or `(..., components, *shape)`, in the precision of `x`.

        Example:
            These are the coefficients of cos(theta).

            >>> alm = np.array([0, np.sqrt(4 * np.pi / 3), 0j])
            >>> healfft.inverse_at(alm, np.array([[0, 0], [np.pi / 3, 2]]), 1).round(6)
            array([1. , 0.5])
        """
        x, spec = self.described(x, None, lmax, mmax, fixed_as("points", options))
        return self._at_points(Call("inverse_at", spec), x, positions, rotations, check)

    def inverse_adjoint_at(
        self,
        x: In,
        /,
        positions: In | FixedPoints,
        lmax: int,
        mmax: int | None = None,
        *,
        rotations: In | None = None,
        check: bool | None = None,
        **options: Unpack[Options],
    ) -> Out:
        r"""The adjoint of :func:`healfft.inverse_at`: computes coefficients from values at points.

        .. math:: a_{lm} = \sum_p f_p \, Y_{lm}^*(\theta_p, \phi_p)

        With the weights of a catalogue as values, these are the coefficients of that catalogue. In JAX and PyTorch it
        is differentiable in `x`, `positions` and `rotations`.

        Args:
            x: Values, in the shape that `inverse_at` returns. Leading axes are a batch.
            positions, lmax, mmax, rotations, **options: As for `inverse_at`.
            check: As for `inverse_at`. Without the check, one bad point makes every coefficient NaN.

        Returns:
            Coefficients in the shape that `inverse_at` takes, and in the precision of `x`.

        Example:
            >>> alm = healfft.inverse_adjoint_at(np.array([2.0, 3.0]), np.array([[0.5, 1], [2, 4]]), 1)
            >>> np.allclose(alm[0], 5 / np.sqrt(4 * np.pi))
            True
        """
        x, spec = self.described(x, None, lmax, mmax, fixed_as("points", options))
        return self._at_points(Call("inverse_at", spec, is_adjoint=True), x, positions, rotations, check)

    def rotate_alm(
        self, x: In, /, psi: In | float, theta: In | float, phi: In | float, lmax: int, **options: Unpack[Options]
    ) -> Out:
        """Rotates a field, given its coefficients.

        The field turns about the fixed z axis by `psi`, then about y by `theta`, then about z by `phi`, as in healpy
        and ducc0. The angles `(-phi, -theta, -psi)` turn it back. If `theta` is the number 0, the call needs no
        transform.

        In JAX and PyTorch it is differentiable in `x` and in the angles.

        Args:
            x: Coefficients with every order up to `lmax`, in the shape that :func:`healfft.forward` returns. Leading
                axes are a batch.
            psi, theta, phi: Finite numbers, in radians. JAX and PyTorch also take arrays, which may be traced. These
                broadcast with each other and with the batch, and an entry that is not finite gives NaN. In JAX a new
                value compiles nothing, and three numbers keep double precision without `jax_enable_x64`. In PyTorch a
                number is a constant of the graph, so give `torch.compile` a tensor for an angle that changes.
            lmax: The highest degree.
            **options: Those of :class:`~healfft.Options` that a rotation plan takes, such as `field`, `spin` and
                `alm_layout`.

        Returns:
            Coefficients with the shape and precision of `x`. Arrays of angles may enlarge the batch.

        Example:
            Half a turn about y changes the sign of cos(theta).

            >>> np.allclose(healfft.rotate_alm(np.array([0, 1, 0j]), 0, np.pi, 0, 1), [0, -1, 0])
            True
        """
        x, spec = self.described(x, None, lmax, None, fixed_as("rotation", options))
        return self._rotated(spec, x, (psi, theta, phi))

    def laplacian(
        self, x: In, /, lmax: int, mmax: int | None = None, *, power: int = 1, **options: Unpack[Options]
    ) -> Out:
        r"""Applies a power of the Laplacian to coefficients.

        .. math:: a_{lm} \mapsto \left( -l (l + 1) / R^2 \right)^\text{power} a_{lm}

        :math:`R` is the option `radius`. In JAX and PyTorch it is differentiable in `x`.

        Args:
            x: Coefficients, in the shape that :func:`healfft.forward` returns. Leading axes are a batch.
            lmax, mmax: The highest degree and order. `mmax` defaults to `lmax`.
            power: An integer from -16 to 16. With -1 it solves Poisson's equation, which gives the stream function from
                vorticity. A negative power sets the monopole to 0.
            **options: The :class:`~healfft.Options` of any transform that has these coefficients. It reads `field`,
                `spin`, `alm_layout`, `orders` and `radius`.

        Returns:
            Coefficients with the shape and precision of `x`.

        Example:
            >>> healfft.laplacian(np.ones(3, complex), 2, 0, radius=2).real[1:]
            array([-0.5, -1.5])
        """
        kept: Any = options_of_coefficients(lmax, options) | {"radius": options.get("radius", 1)}
        x, spec = self.described(x, None, lmax, mmax, kept)
        self.refuse_traced({"power": power})
        return self.apply(Call("laplacian", spec, (laplacian_power(power),)), x)

    def _rotated(self, spec: Spec, alm: Array, angles: tuple[Any, Any, Any]) -> Out:
        return self.apply(Call("rotate_alm", spec, euler_angles(*angles)), alm)

    def _at_points(self, call: Call, x: Array, positions: Any, rotations: Any, check: bool | None) -> Out:
        if isinstance(positions, FixedPoints):
            if rotations is not None:
                raise TypeError("fixed points have their own rotations: give those to sort_points")
            call = call._replace(name="inverse_at_fixed", parameters=positions.parameters(call.spec))
            return self.apply(call, x, [self.take_fixed(positions)])
        angles = [self.take_angles("positions", positions)]
        if rotations is not None:
            angles.append(self.take_angles("rotations", rotations))
        points_shape(self.shape(angles[0]), None)
        return self.apply(call._replace(parameters=(self.precision(angles[0]),)), x, angles, check)
